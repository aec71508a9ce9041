# The fronts: one C library for each ABI. docs/fronts.md describes them.

ABIS := standard mpich openmpi
MPICH_LIB   := $(LIB)/highball/mpich
OPENMPI_LIB := $(LIB)/highball/openmpi

FRONT_CFLAGS := -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -fPIC -fno-plt -fexceptions -fasynchronous-unwind-tables -pthread -Iabi/front -I$(OBJ)
FRONT_HEADERS := $(OBJ)/generated $(OBJ)/fronts $(wildcard abi/front/*.h) abi/core/invokers.h

# Sources are compiled once for all ABIs, unless they are named here.
front_each    := callback
front_foreign := translate translate_array
front_shared  := $(filter-out $(front_each) $(front_foreign) mpich openmpi%,$(basename $(notdir $(wildcard abi/front/*.c))))
front_objects  = $(OBJ)/switch.o $(front_shared:%=$(OBJ)/%.o) $(patsubst %,$(OBJ)/$(1)/%.o,hot calls $(front_each) $(2))

# Programs name these, and take nothing from them that the front does not have.
MPICH_ALIASES   := $(addprefix $(MPICH_LIB)/,libmpich.so.12 libmpicxx.so.12 libmpichcxx.so.12)
OPENMPI_ALIASES := $(addprefix $(OPENMPI_LIB)/,libopen-pal.so.40 libopen-pal.so.80 libopen-rte.so.40)

FRONTS := $(LIB)/libmpi_abi.so.1 $(LIB)/libmpi_abi.so $(MPICH_LIB)/libmpi.so.12 $(MPICH_ALIASES) \
	$(OPENMPI_LIB)/libmpi.so.40 $(OPENMPI_LIB)/libmpi_cxx.so.40 $(OPENMPI_ALIASES)

$(OBJ)/fronts: $(call sources,abi/api abi/foreign abi/front/gen abi/gentext)
	$(GO) run ./abi/front/gen $(@D)
	@touch $@

$(OBJ)/%.o: abi/front/%.c $(FRONT_HEADERS)
	$(CC) $(FRONT_CFLAGS) $(CFLAGS) -c -o $@ $<

$(OBJ)/switch.o: abi/front/switch.S $(OBJ)/generated
	$(CC) $(CFLAGS) -c -o $@ $<

# calls.c is most of the code, and gains little from the optimizer. Vector instructions would only slow
# the filling of a frame.
define front_rules
$(OBJ)/$(1)/calls.o: $(FRONT_HEADERS)
	$$(CC) $(FRONT_CFLAGS) $$(CFLAGS) -Og -g1 -I$$(@D) -c -o $$@ $$(@:.o=.c)

$(OBJ)/$(1)/hot.o: $(FRONT_HEADERS)
	$$(CC) $(FRONT_CFLAGS) $$(CFLAGS) -DHB_HOT -fno-tree-vectorize -I$$(@D) -c -o $$@ $$(@:.o=.c)

$(patsubst %,$(OBJ)/$(1)/%.o,$(front_each) $(front_foreign) $(1)): $(OBJ)/$(1)/%.o: abi/front/%.c $(FRONT_HEADERS)
	$$(CC) $(FRONT_CFLAGS) $$(CFLAGS) -I$$(@D) -c -o $$@ $$<
endef
$(foreach abi,$(ABIS),$(eval $(call front_rules,$(abi))))

$(LIB)/libmpi_abi.so.1: $(call front_objects,standard)
$(MPICH_LIB)/libmpi.so.12: $(call front_objects,mpich,$(front_foreign) mpich)
$(OPENMPI_LIB)/libmpi.so.40: $(call front_objects,openmpi,$(front_foreign) openmpi) abi/front/openmpi.map

# nodelete: signal handlers and thread destructors point into the front. No -Bsymbolic: a
# program's copies of the predefined objects must win.
$(LIB)/libmpi_abi.so.1 $(MPICH_LIB)/libmpi.so.12 $(OPENMPI_LIB)/libmpi.so.40:
	@mkdir -p $(@D)
	$(CC) -shared -pthread -Wl,-soname,$(@F),-z,nodelete,-z,defs,-z,now $(LDFLAGS) -o $@ $(filter %.o,$^) \
		$(addprefix -Xlinker --version-script=,$(filter %.map,$^)) -ldl -lm

$(LIB)/libmpi_abi.so: | $(LIB)/libmpi_abi.so.1
	ln -sf libmpi_abi.so.1 $@

# Each of these only needs the front beside it, so a process has one front by however many names.
# The old kind of run path comes before LD_LIBRARY_PATH.
$(MPICH_ALIASES): $(MPICH_LIB)/libmpi.so.12
$(OPENMPI_ALIASES): $(OPENMPI_LIB)/libmpi.so.40
$(OPENMPI_LIB)/libmpi_cxx.so.40: $(OBJ)/openmpi_cxx.o $(OPENMPI_LIB)/libmpi.so.40
$(MPICH_ALIASES) $(OPENMPI_ALIASES) $(OPENMPI_LIB)/libmpi_cxx.so.40:
	$(CC) -shared -Wl,-soname,$(@F),--no-as-needed,--disable-new-dtags,-rpath,'$$ORIGIN' $(LDFLAGS) -o $@ $^
