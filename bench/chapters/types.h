/* Datatypes. A row's number is the count of blocks, or for an array its edge. */

enum { MOST_BLOCKS = 1000 };

/* The blocks of the irregular types: one to five elements each, with uneven gaps. */
static int lengths[MOST_BLOCKS], offsets[MOST_BLOCKS];
static MPI_Aint byte_offsets[MOST_BLOCKS];
static MPI_Datatype fields[MOST_BLOCKS];

/* A constructor makes `layout`, and returns how many bytes of data it should hold. */
typedef int Constructor(int n);

static Constructor *constructor;
static MPI_Datatype layout, original;
static int bytes_before[MOST_BLOCKS + 1], struct_bytes_before[MOST_BLOCKS + 1];

static void lay_out_blocks(void) {
    for (int i = 0; i < MOST_BLOCKS; i++) {
        lengths[i] = 1 + i * 7 % 5, offsets[i] = 8 * i + i * i % 3, byte_offsets[i] = 8 * offsets[i];
        fields[i] = i % 2 ? MPI_INT : MPI_DOUBLE;
        bytes_before[i + 1] = bytes_before[i] + lengths[i] * 8;
        struct_bytes_before[i + 1] = struct_bytes_before[i] + lengths[i] * (i % 2 ? 4 : 8);
    }
}

static int contiguous(int n) { return MPI_Type_contiguous(n, MPI_DOUBLE, &layout), 8 * n; }
static int char_stride(int n) { return MPI_Type_vector(n, 1, 3, MPI_CHAR, &layout), n; }
static int float_stride(int n) { return MPI_Type_vector(n, 1, 2, MPI_FLOAT, &layout), 4 * n; }
static int hvector(int n) { return MPI_Type_create_hvector(n, 3, 56, MPI_DOUBLE, &layout), 24 * n; }
static int indexed(int n) { return MPI_Type_indexed(n, lengths, offsets, MPI_DOUBLE, &layout), bytes_before[n]; }
static int indexed_block(int n) { return MPI_Type_create_indexed_block(n, 2, offsets, MPI_DOUBLE, &layout), 16 * n; }
static int duplicate(int n) { return MPI_Type_dup(original, &layout), bytes_before[n]; }

static int hindexed(int n) {
    MPI_Type_create_hindexed(n, lengths, byte_offsets, MPI_DOUBLE, &layout);
    return bytes_before[n];
}

static int structure(int n) {
    MPI_Type_create_struct(n, lengths, byte_offsets, fields, &layout);
    return struct_bytes_before[n];
}

static int subarray(int n) {
    MPI_Type_create_subarray(3, (int[]){n, n, n}, (int[]){n, 2, n}, (int[]){0, 1, 0}, MPI_ORDER_C, MPI_DOUBLE, &layout);
    return 16 * n * n;
}

/* The last quarter of a block-cyclic matrix on a 2 by 2 grid. n is a multiple of 10. */
static int darray(int n) {
    int cyclic[2] = {MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_CYCLIC};
    MPI_Type_create_darray(4, 3, 2, (int[]){n, n}, cyclic, (int[]){5, 5}, (int[]){2, 2}, MPI_ORDER_C, MPI_DOUBLE, &layout);
    return 2 * n * n;
}

static int transpose(int n) {
    MPI_Datatype column;
    MPI_Type_vector(n, 1, n, MPI_DOUBLE, &column);
    MPI_Type_create_hvector(n, 1, 8, column, &layout);
    MPI_Type_free(&column);
    return 8 * n * n;
}

static void make_and_free(int n) {
    int expected = constructor(n), bytes;
    MPI_Type_commit(&layout);
    MPI_Type_size(layout, &bytes);
    MPI_Type_free(&layout);
    require(bytes == expected, "a type's constructor");
}

static void time_making(const char *name, Constructor *c, int n) {
    constructor = c;
    measure(name, make_and_free, n, 1);
}

static MPI_Aint last_byte; /* of those that `layout` covers */

STEP(send_layout) {
    char mark = (char)(long)++stamp;
    ((char *)out)[last_byte] = mark;
    MPI_Sendrecv(out, 1, layout, right, 0, in, 1, layout, left, 0, WORLD, MPI_STATUS_IGNORE);
    require(((char *)in)[last_byte] == mark, "a derived type");
}

static void time_sending(const char *name, Constructor *c, int n) {
    MPI_Aint first, extent;
    c(n);
    MPI_Type_commit(&layout);
    MPI_Type_get_true_extent(layout, &first, &extent);
    last_byte = first + extent - 1;
    measure(name, send_layout, n, 1);
    MPI_Type_free(&layout);
}

static void pack_scalars(int n) {
    char wire[256];
    int end = 0, at = 0;
    out[n - 1] = ++stamp;
    for (int i = 0; i < n; i++) MPI_Pack(out + i, 1, fields[(n - 1 - i) % 2], wire, sizeof wire, &end, WORLD);
    for (int i = 0; i < n; i++) MPI_Unpack(wire, end, &at, in + i, 1, fields[(n - 1 - i) % 2], WORLD);
    arrived(n, "Pack");
}

static void size_and_extent(int n) {
    int bytes, packed;
    MPI_Aint first, extent;
    MPI_Type_size(original, &bytes);
    MPI_Type_get_extent(original, &first, &extent);
    MPI_Pack_size(1, original, WORLD, &packed);
    require(bytes == bytes_before[n] && extent > bytes && packed >= bytes, "a type's size");
}

static MPI_Status received; /* of one `original` */

static void count_and_elements(int n) {
    int count, elements;
    MPI_Get_count(&received, original, &count);
    MPI_Get_elements(&received, original, &elements);
    require(count == 1 && 8 * elements == bytes_before[n], "Get_elements");
}

static void types(void) {
    lay_out_blocks();
    time_making("make-contiguous", contiguous, 3);
    time_making("make-vector", float_stride, 3);
    time_making("make-hvector", hvector, MOST_BLOCKS);
    time_making("make-indexed", indexed, 3);
    time_making("make-hindexed", hindexed, MOST_BLOCKS);
    time_making("make-indexed-block", indexed_block, MOST_BLOCKS);
    time_making("make-struct", structure, 3);
    time_making("make-struct", structure, MOST_BLOCKS);
    time_making("make-subarray", subarray, 30);
    time_making("make-darray", darray, 100);

    time_sending("send-hvector", hvector, 125);
    time_sending("send-indexed", indexed, MOST_BLOCKS);
    time_sending("send-struct", structure, 3);
    time_sending("send-struct", structure, MOST_BLOCKS);
    time_sending("send-darray", darray, 200);
    time_sending("send-char-stride", char_stride, 11000);
    time_sending("send-float-stride", float_stride, 25000);
    time_sending("send-transpose", transpose, 110);
    measure("pack-scalars", pack_scalars, 5, 1);

    indexed(100);
    original = layout;
    MPI_Type_commit(&original);
    MPI_Sendrecv(out, 1, original, right, 0, in, 1, original, left, 0, WORLD, &received);
    time_making("type-dup", duplicate, 100);
    measure("size-extent-pack-size", size_and_extent, 100, 1);
    measure("count-elements", count_and_elements, 100, 1);
    MPI_Type_free(&original);
}
