# The loader, and what build systems and Valgrind read in the prefix.

LOADER := $(LIB)/highball/libhighball_loader.so
DETOURS := $(addprefix $(LIB)/highball/detour/,libmpi.so.12 libmpich.so.12 libmpi.so.40 libmpi_abi.so.1)
WRAPPER_LINKS := $(addprefix $(BIN)/,mpic++ mpifort mpif90 mpif77)
# Builds ask for MPI by Debian's names, or as Meson does, by Open MPI's.
PKG_CONFIG_FILES := $(patsubst %,$(LIB)/pkgconfig/%.pc,$(foreach name,highball mpi ompi,$(name) $(name)-c $(name)-cxx $(name)-fort))

LOADER_PRODUCTS := $(LOADER) $(DETOURS) $(WRAPPER_LINKS) $(PKG_CONFIG_FILES) $(LIB)/highball/valgrind.supp
PRODUCTS += $(LOADER_PRODUCTS)
all: $(LOADER_PRODUCTS)

# CFLAGS is left out: hardening and instrumentation need libc. When preloaded, it must be first to see the environment.
$(LOADER): $(wildcard abi/loader/*.[ch]) abi/core/valgrind.h
	@mkdir -p $(@D)
	$(CC) -std=gnu11 -D_GNU_SOURCE -U_FORTIFY_SOURCE -Wall -Wextra -Os -fPIC -ffreestanding -fno-stack-protector \
		-shared -nostdlib -Wl,-z,defs,-z,now,-z,initfirst,-z,noseparate-code -o $@ $(filter %.c,$^)

# An empty library that needs the soname which it is named after; see la_objsearch.
$(DETOURS): $(LIB)/highball/detour/%:
	@mkdir -p $(@D) $(OBJ)/detour
	$(CC) -shared -nostdlib -Wl,-soname,$* -o $(OBJ)/detour/$* -x c /dev/null
	$(CC) -shared -nostdlib -Wl,--no-as-needed -o $@ $(OBJ)/detour/$* -x c /dev/null

# Memcheck holds a dead goroutine's stack to be unaddressable, also once the runtime has reused it. It can
# be told to trust the heap, but not in system calls, and their suppressions take no wildcard.
valgrind_call = $(foreach name,$(1),$(foreach parameter,$(2),$(name)($(parameter))))
VALGRIND_PARAMETERS := $(call valgrind_call,read write pread64 fstat fstatat readlinkat getrandom uname,buf) \
	getdents64(dirp) openat(filename) fstatat(file_name) readlinkat(path) memfd_create(uname) pipe2(filedes) \
	futex(futex) futex(timeout) epoll_ctl(event) epoll_pwait(events) epoll_wait(events) sched_getaffinity(mask) \
	$(call valgrind_call,ppoll,ufds.fd ufds.events ufds.revents tsp) \
	$(call valgrind_call,process_vm_readv process_vm_writev,lvec rvec) $(call valgrind_call,readv writev,vector) \
	$(call valgrind_call,sendmsg recvmsg,msg msg.msg_name msg.msg_iov msg.msg_iov[0] msg.msg_control) \
	$(addprefix socketcall.,sendto(msg) setsockopt(optval) \
		$(call valgrind_call,accept,addr addrlen_in addrlen_out) $(call valgrind_call,recvfrom,buf from fromlen_in fromlen_out) \
		$(call valgrind_call,getsockname getpeername,name namelen_in namelen_out) $(call valgrind_call,getsockopt,optval optlen optlen_out) \
		$(foreach part,sa_family sun_path sin_port sin_addr,connect(serv_addr.$(part)) bind(my_addr.$(part))))

$(LIB)/highball/valgrind.supp: abi/loader/valgrind.supp abi/loader/loader.mk
	@mkdir -p $(@D)
	@{ cat $<; printf '{\n   highball-system-call\n   Memcheck:Param\n   %s\n   obj:*/libhighball_core.so\n}\n' \
		$(patsubst %,'%',$(VALGRIND_PARAMETERS)); } >$@

$(WRAPPER_LINKS): | $(BIN)/mpicc
	ln -sf mpicc $@

$(filter %-fort.pc,$(PKG_CONFIG_FILES)): MPI_LIBRARIES := -lmpifort_abi -lmpi_abi
$(filter-out %-fort.pc,$(PKG_CONFIG_FILES)): MPI_LIBRARIES := -lmpi_abi
$(PKG_CONFIG_FILES): abi/loader/highball.pc.in
	@mkdir -p $(@D)
	sed 's/@LIBRARIES@/$(MPI_LIBRARIES)/' $< >$@
