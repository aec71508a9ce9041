/* Independent reads and writes of a few bytes. Each rank has its own part of one file, in $TMPDIR. */

enum { FILE_PART = 1 << 16 };

static MPI_File file;
static double written; /* the stamp of the last write */

static void write_at(int bytes) {
    int n = fill(bytes), count;
    MPI_Status status;
    MPI_File_write_at(file, rank * FILE_PART, out, n, MPI_DOUBLE, &status);
    MPI_Get_count(&status, MPI_DOUBLE, &count);
    require(count == n, "File_write_at");
    written = stamp;
}

static void read_at(int bytes) {
    int n = bytes / 8;
    in[n - 1] = 0;
    MPI_File_read_at(file, rank * FILE_PART, in, n, MPI_DOUBLE, MPI_STATUS_IGNORE);
    require(in[n - 1] == written, "File_read_at");
}

static void files(void) {
    char path[4096];
    const char *directory = getenv("TMPDIR");
    snprintf(path, sizeof path, "%s/chapters-XXXXXX", directory && *directory ? directory : "/tmp");
    if (rank == 0) require(close(mkstemp(path)) == 0, "making a file");
    MPI_Bcast(path, sizeof path, MPI_CHAR, 0, WORLD);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(WORLD, path, MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
    for (int bytes = 24; bytes <= 3000; bytes *= 125) {
        measure("write-at", write_at, bytes, 1);
        measure("read-at", read_at, bytes, 1);
    }
    MPI_File_close(&file);
}
