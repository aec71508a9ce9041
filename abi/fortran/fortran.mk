# The Fortran libraries are plain C, and are always built. The modules need gfortran.

ifeq ($(origin FC),default)
FC := gfortran
endif

FOBJ := $(OBJ)/fortran
FORTRAN_CFLAGS := -std=gnu11 -Wall -Wextra -fPIC -fno-plt -Iabi/fortran -Iabi/front
FORTRAN_HEADERS := $(wildcard abi/fortran/*.h) abi/front/fortran_call.h
FORTRAN_RUNTIME := $(basename $(notdir $(wildcard abi/fortran/*.c)))

FORTRAN_PRODUCTS := $(BUILD)/include/mpif.h $(LIB)/libmpifort_abi.so.1 $(LIB)/libmpifort_abi.so \
	$(addprefix $(MPICH_LIB)/,libmpifort.so.12 libmpichfort.so.12) \
	$(addprefix $(OPENMPI_LIB)/,libmpi_mpifh.so.40 libmpi_usempi_ignore_tkr.so.40 libmpi_usempif08.so.40)

ifneq ($(shell command -v $(FC)),)
FORTRAN_PRODUCTS += $(BUILD)/include/mpi.mod $(BUILD)/include/mpi_f08.mod
MODULE_OBJECTS := $(patsubst %,$(FOBJ)/%.o,constants handles support callbacks mpi mpi_f08)
endif

PRODUCTS += $(FORTRAN_PRODUCTS)
all: $(FORTRAN_PRODUCTS)

$(FOBJ)/generated: $(call sources,abi/api abi/foreign abi/fortran/gen abi/gentext)
	$(GO) run ./abi/fortran/gen $(@D)
	@touch $@

$(BUILD)/include/mpif.h: $(FOBJ)/generated
	@mkdir -p $(@D)
	cp $(FOBJ)/mpif.h $@

# A .mod file holds all that it took from other modules, so programs need only these two.
$(BUILD)/include/%.mod: $(FOBJ)/%.o
	@mkdir -p $(@D)
	cp $(FOBJ)/$*.mod $@

compile_module = $(FC) -c -fPIC -ffree-line-length-none -J$(FOBJ) $(FFLAGS) -o $@

$(FOBJ)/support.o $(FOBJ)/callbacks.o: $(FOBJ)/%.o: abi/fortran/%.f90
	$(compile_module) $<

$(patsubst %,$(FOBJ)/%.o,constants handles mpi mpi_f08): $(FOBJ)/%.o: $(FOBJ)/generated
	$(compile_module) $(FOBJ)/$*.f90

$(FOBJ)/support.o: $(FOBJ)/constants.o
$(FOBJ)/callbacks.o $(FOBJ)/mpi.o: $(FOBJ)/support.o $(FOBJ)/handles.o
$(FOBJ)/mpi_f08.o: $(FOBJ)/callbacks.o

fortran_objects = $(patsubst %,$(FOBJ)/$(1)/%.o,hot cold peer_data $(FORTRAN_RUNTIME))

define fortran_abi_rules
$(call fortran_objects,$(1)): $(OBJ)/fronts $(FOBJ)/generated $(FORTRAN_HEADERS)

$(FOBJ)/$(1)/hot.o:
	$(CC) $(FORTRAN_CFLAGS) -I$(OBJ)/$(1) $(CFLAGS) -c -o $$@ $$(@:.o=.c)

$(FOBJ)/$(1)/cold.o $(FOBJ)/$(1)/peer_data.o:
	$(CC) $(FORTRAN_CFLAGS) -I$(OBJ)/$(1) -c -o $$@ $$(@:.o=.c)

$(FOBJ)/$(1)/%.o: abi/fortran/%.c
	$(CC) $(FORTRAN_CFLAGS) -I$(OBJ)/$(1) $(CFLAGS) -c -o $$@ $$<
endef
$(foreach abi,$(ABIS),$(eval $(call fortran_abi_rules,$(abi))))

link_fortran = $(CC) -shared -Wl,-soname,$(@F),-z,defs,--no-as-needed,--disable-new-dtags,-rpath,'$$ORIGIN' $(LDFLAGS) -o $@ $^

$(LIB)/libmpifort_abi.so.1: $(call fortran_objects,standard) $(MODULE_OBJECTS) $(LIB)/libmpi_abi.so.1
	$(link_fortran)

$(LIB)/libmpifort_abi.so: | $(LIB)/libmpifort_abi.so.1
	ln -sf libmpifort_abi.so.1 $@

$(MPICH_LIB)/libmpifort.so.12: $(call fortran_objects,mpich) $(MPICH_LIB)/libmpi.so.12
	$(link_fortran)

$(OPENMPI_LIB)/libmpi_mpifh.so.40: $(call fortran_objects,openmpi) $(OPENMPI_LIB)/libmpi.so.40
	$(link_fortran)

# The other sonames are empty, and bring in the library that has it all.
$(MPICH_LIB)/libmpichfort.so.12: $(MPICH_LIB)/libmpifort.so.12
	$(link_fortran)

$(OPENMPI_LIB)/libmpi_usempi%.so.40: $(OPENMPI_LIB)/libmpi_mpifh.so.40
	$(link_fortran)
