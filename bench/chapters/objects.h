/* Communicators, groups, topologies and the environment. Calls of a few nanoseconds share a row. */

static MPI_Comm grid;
static MPI_Group everyone;
static int keyval;

STEP(comm_queries) {
    int me, members, inter;
    MPI_Comm_rank(grid, &me);
    MPI_Comm_size(grid, &members);
    MPI_Comm_test_inter(grid, &inter);
    require(me == rank && members == size && !inter, "Comm_rank");
}

STEP(compare_and_name) {
    char name[MPI_MAX_OBJECT_NAME];
    int likeness, length;
    MPI_Comm_compare(grid, WORLD, &likeness);
    MPI_Comm_get_name(WORLD, name, &length);
    require(likeness == MPI_CONGRUENT && length == sizeof "MPI_COMM_WORLD" - 1, "Comm_compare");
}

STEP(translate) {
    MPI_Group group;
    int translated;
    MPI_Comm_group(grid, &group);
    MPI_Group_translate_ranks(group, 1, &right, everyone, &translated);
    MPI_Group_free(&group);
    require(translated == right, "Group_translate_ranks");
}

STEP(group_union) {
    MPI_Group me, next, both;
    int members;
    MPI_Group_incl(everyone, 1, &rank, &me);
    MPI_Group_incl(everyone, 1, &right, &next);
    MPI_Group_union(next, me, &both);
    MPI_Group_size(both, &members);
    MPI_Group_free(&me), MPI_Group_free(&next), MPI_Group_free(&both);
    require(members == 2, "Group_union");
}

static int deleted;

static int note_deletion(MPI_Comm comm, int key, void *value, void *state) {
    (void)comm, (void)key, (void)state;
    *(int *)value = 1;
    return MPI_SUCCESS;
}

STEP(set_attribute) {
    deleted = 0;
    MPI_Comm_set_attr(grid, keyval, &deleted);
    MPI_Comm_delete_attr(grid, keyval);
    require(deleted, "Comm_delete_attr");
}

STEP(tag_bound) {
    int *bound, found;
    MPI_Comm_get_attr(WORLD, MPI_TAG_UB, &bound, &found);
    require(found && *bound >= 32767, "MPI_TAG_UB");
}

STEP(info) {
    MPI_Info hints;
    char value[16];
    int found;
    MPI_Info_create(&hints);
    MPI_Info_set(hints, "access_style", "read_once");
    MPI_Info_set(hints, "cb_nodes", "4");
    MPI_Info_get(hints, "cb_nodes", sizeof value - 1, value, &found);
    MPI_Info_free(&hints);
    require(found && value[0] == '4', "Info_get");
}

static MPI_Comm make_grid(void) {
    MPI_Comm made;
    MPI_Cart_create(WORLD, 2, (int[]){size, 1}, (int[]){1, 0}, 0, &made);
    return made;
}

static void check_and_free(MPI_Comm made) {
    int me;
    MPI_Comm_rank(made, &me);
    MPI_Comm_free(&made);
    require(me == rank, "a new communicator");
}

STEP(cart_create) { check_and_free(make_grid()); }

STEP(comm_create) {
    MPI_Comm made;
    MPI_Comm_create(WORLD, everyone, &made);
    check_and_free(made);
}

STEP(cart_queries) {
    int coordinates[2], me, from, to;
    MPI_Cart_coords(grid, rank, 2, coordinates);
    MPI_Cart_rank(grid, coordinates, &me);
    MPI_Cart_shift(grid, 0, 1, &from, &to);
    require(me == rank && from == left && to == right, "Cart_shift");
}

static void dims_create(int ranks) {
    int dims[3] = {0};
    MPI_Dims_create(ranks, 3, dims);
    require(dims[0] * dims[1] * dims[2] == ranks, "Dims_create");
}

static void keep_second(void *a, void *b, int *count, MPI_Datatype *type) { (void)a, (void)b, (void)count, (void)type; }

STEP(op_create) {
    MPI_Op op;
    int commutes;
    MPI_Op_create(keep_second, 0, &op);
    MPI_Op_commutative(op, &commutes);
    MPI_Op_free(&op);
    require(!commutes, "Op_create");
}

/* What a library does around a call that may fail. */
STEP(swap_errhandler) {
    MPI_Errhandler saved;
    MPI_Comm_get_errhandler(grid, &saved);
    require(saved == MPI_ERRORS_ARE_FATAL, "Comm_get_errhandler");
    MPI_Comm_set_errhandler(grid, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(grid, saved);
    MPI_Errhandler_free(&saved);
}

static void alloc_and_free(int bytes) {
    char *memory = NULL;
    MPI_Alloc_mem(bytes, MPI_INFO_NULL, &memory);
    require(memory != NULL, "Alloc_mem");
    memory[0] = memory[bytes - 1] = 1;
    MPI_Free_mem(memory);
}

static void reduce_local(int bytes) {
    int n = bytes / 8;
    out[n - 1] = ++stamp - 1, in[n - 1] = 1;
    MPI_Reduce_local(out, in, n, MPI_DOUBLE, MPI_SUM);
    arrived(n, "Reduce_local");
}

STEP(wtime) { require(MPI_Wtime() >= 0, "Wtime"); }

STEP(environment) {
    int initialized, level;
    MPI_Aint address;
    MPI_Initialized(&initialized);
    MPI_Query_thread(&level);
    MPI_Get_address(out, &address);
    require(initialized && level >= MPI_THREAD_SINGLE && address == (MPI_Aint)out, "Initialized");
}

static void objects(void) {
    grid = make_grid();
    MPI_Comm_group(WORLD, &everyone);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, note_deletion, &keyval, NULL);
    measure("rank-size-inter", comm_queries, 0, 1);
    measure("compare-name", compare_and_name, 0, 1);
    measure("group-translate", translate, 0, 1);
    measure("group-incl-union", group_union, 0, 1);
    measure("set-delete-attr", set_attribute, 0, 1);
    measure("tag-ub", tag_bound, 0, 1);
    measure("info", info, 0, 1);
    measure("cart-create", cart_create, 0, 1);
    measure("cart-queries", cart_queries, 0, 1);
    measure("dims-create", dims_create, 360, 1);
    measure("comm-create", comm_create, 0, 1);
    measure("op-create", op_create, 0, 1);
    measure("errhandler", swap_errhandler, 0, 1);
    measure("alloc-mem", alloc_and_free, 1000, 1);
    measure("alloc-mem", alloc_and_free, 300000, 1);
    memset(out, 0, LARGEST), memset(in, 0, LARGEST); /* earlier tests may leave denormals, which add slowly */
    measure("reduce-local", reduce_local, 24, 1);
    measure("reduce-local", reduce_local, 100000, 1);
    measure("wtime", wtime, 0, 1);
    measure("initialized-thread-address", environment, 0, 1);
    MPI_Comm_free_keyval(&keyval);
    MPI_Group_free(&everyone);
    MPI_Comm_free(&grid);
}
