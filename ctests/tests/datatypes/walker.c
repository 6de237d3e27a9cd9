/* The walker, against MPI_Pack and MPI_Unpack and against fragments worked out by hand. */
#include "case.h"

#include <Profile/TauDatatype.h>
#include <malloc.h>

#include "random_types.h"

#define SPACE (1 << 20)

struct fragment {
  char *start;
  size_t length;
};

static struct fragment found[SPACE];
static int found_count;

static int collect(void *start, size_t length, void *context) {
  CHECK(context == found && length > 0);
  CHECK(found_count == 0 || found[found_count - 1].start + found[found_count - 1].length != start);
  found[found_count++] = (struct fragment){start, length};
  return 0;
}

static void walk(const void *buffer, MPI_Count count, MPI_Datatype type) {
  found_count = 0;
  CHECK(Tau_datatype_walk(buffer, count, type, collect, found) == TAU_DATATYPE_FINISHED);
  CHECK(Tau_datatype_fragments(count, type) == found_count);
}

/* The walk gives these pairs of offset and length. */
#define GIVES(buffer, count, type, ...)                                        \
  do {                                                                         \
    const long expected[][2] = {__VA_ARGS__};                                  \
    walk(buffer, count, type);                                                 \
    CHECK(found_count == COUNT_OF(expected));                                  \
    for (int index = 0; index < found_count; index++) {                        \
      CHECK((long)found[index].start - (long)(buffer) == expected[index][0]);  \
      CHECK((long)found[index].length == expected[index][1]);                  \
    }                                                                          \
  } while (0)

static char memory[SPACE], packed[SPACE], by_mpi[SPACE], by_walk[SPACE];

/* Whether the type was small enough to compare. */
static int compare_with_mpi(int count, MPI_Datatype type) {
  MPI_Aint first, span, step = extent_of(type) * (count - 1);
  int size, position = 0, overlaps = 0;
  MPI_Type_size(type, &size);
  MPI_Type_get_true_extent(type, &first, &span);
  if (size == 0) {
    walk(memory, count, type);
    CHECK(found_count == 0);
    return 1;
  }
  first += step < 0 ? step : 0;
  span += labs(step);
  if (span > SPACE / 8 || (long)size * count > SPACE / 8) return 0;

  walk(memory - first, count, type);
  MPI_Pack(memory - first, count, type, packed, SPACE, &position, MPI_COMM_SELF);
  CHECK(position == size * count);
  memset(by_walk, 0, span);
  char *next = packed;
  for (struct fragment *it = found; it < found + found_count; next += it++->length) {
    CHECK(it->start >= memory && it->start + it->length <= memory + span);
    CHECK(memcmp(it->start, next, it->length) == 0);
    for (size_t index = 0; index < it->length; index++) overlaps |= by_walk[it->start - memory + index];
    memcpy(by_walk + (it->start - memory), next, it->length);
  }
  CHECK(next == packed + position);

  /* A type whose entries overlap may be sent, but not received. */
  if (overlaps) return 1;
  memset(by_mpi, 0, span);
  MPI_Unpack(packed, position, &(int){0}, by_mpi - first, count, type, MPI_COMM_SELF);
  CHECK(memcmp(by_mpi, by_walk, span) == 0);
  return 1;
}

/* Arguments: the first seed, and how many. Freed handles come back, so a stale cache shows too. */
CASE(random_types) {
  int first = atoi(case_argv[1]), seeds = atoi(case_argv[2]), compared = 0, scattered = 0;
  MPI_Init(NULL, NULL);
  for (int index = 0; index < SPACE; index++) memory[index] = (char)between(1, 255);
  for (int seed = first; seed < first + seeds; seed++) {
    random_state = seed;
    MPI_Datatype type = random_type(1 + seed % 4);
    MPI_Type_commit(&type);
    printf("seed %d\n", seed);
    fflush(stdout);
    if (compare_with_mpi(between(1, 3), type)) compared++, scattered += found_count > 1;
    MPI_Type_free(&type);
  }
  CHECK(compared > seeds * 0.9 && scattered > seeds / 2);
  MPI_Finalize();
}

static int stop_at_third(void *start, size_t length, void *visits) {
  (void)start, (void)length;
  return ++*(int *)visits == 3;
}

static void pairs_and_bottom(void) {
  GIVES(memory, 2, MPI_SHORT_INT, {0, 2}, {4, 6}, {12, 4});
  GIVES(memory, 2, MPI_DOUBLE_INT, {0, 12}, {16, 12});
  GIVES(memory, 2, MPI_LONG_DOUBLE_INT, {0, 20}, {32, 20});

  MPI_Datatype type;
  MPI_Aint places[2];
  double on_stack[3];
  MPI_Get_address(on_stack, &places[0]);
  MPI_Get_address(memory, &places[1]);
  MPI_Type_create_struct(2, (int[]){3, 5}, places, (MPI_Datatype[]){MPI_DOUBLE, MPI_CHAR}, &type);
  GIVES(MPI_BOTTOM, 1, type, {(long)on_stack, 24}, {(long)memory, 5});
  MPI_Type_free(&type);
}

static void empty_parts(void) {
  MPI_Datatype empty, type;
  MPI_Type_contiguous(0, MPI_INT, &empty);
  MPI_Type_create_struct(3, (int[]){1, 5, 1}, (MPI_Aint[]){0, 2, 4}, (MPI_Datatype[]){MPI_INT, empty, MPI_INT}, &type);
  GIVES(memory, 1, type, {0, 8});
  CHECK(Tau_datatype_fragments(9, empty) == 0);
  MPI_Type_free(&empty), MPI_Type_free(&type);
}

/* None of these would ever finish element by element. */
static void huge_counts(void) {
  MPI_Datatype dense, outer, sparse;
  int visits = 0;
  GIVES(memory, 1L << 58, MPI_DOUBLE, {0, 1L << 61});
  MPI_Type_vector(1 << 20, 3, 3, MPI_INT, &dense);
  MPI_Type_contiguous(1 << 10, dense, &outer);
  GIVES(memory, 1 << 28, outer, {0, 12L << 58});
  MPI_Type_vector(1 << 20, 1, 2, MPI_INT, &sparse);
  CHECK(Tau_datatype_fragments(1L << 30, sparse) == (1L << 50) - (1L << 30) + 1);
  CHECK(Tau_datatype_walk(memory, 1L << 30, sparse, stop_at_third, &visits) == TAU_DATATYPE_STOPPED && visits == 3);
  MPI_Type_free(&dense), MPI_Type_free(&outer), MPI_Type_free(&sparse);
}

static void refusals(void) {
  CHECK(Tau_datatype_walk(memory, 1, MPI_DATATYPE_NULL, collect, found) == TAU_DATATYPE_INVALID);
  CHECK(Tau_datatype_walk(memory, -1, MPI_INT, collect, found) == TAU_DATATYPE_INVALID);
  CHECK(Tau_datatype_walk(memory, 1, MPI_INT, NULL, NULL) == TAU_DATATYPE_INVALID);
  CHECK(Tau_datatype_fragments(1L << 62, MPI_INT) == TAU_DATATYPE_INVALID);
  CHECK(Tau_datatype_fragments(0, MPI_DATATYPE_NULL) == 0);

  MPI_Datatype type = MPI_INT;
  for (int depth = 1; depth <= 257; depth++) {
    MPI_Datatype inner = type;
    MPI_Type_contiguous(1, inner, &type);
    release(inner);
    if (depth >= 256) CHECK(Tau_datatype_fragments(1, type) == (depth == 256 ? 1 : TAU_DATATYPE_UNSUPPORTED));
  }
  MPI_Type_free(&type);
}

static void large_count_constructors(void) {
#if MPI_VERSION >= 4
  MPI_Datatype vector, record, corner, share;
  MPI_Type_vector_c(2, 1, -3, MPI_INT, &vector);
  MPI_Type_create_struct_c(2, (MPI_Count[]){1, 2}, (MPI_Count[]){20, 40}, (MPI_Datatype[]){vector, MPI_CHAR}, &record);
  GIVES(memory, 1, record, {20, 4}, {8, 4}, {40, 2});
  MPI_Type_create_subarray_c(2, (MPI_Count[]){3, 4}, (MPI_Count[]){2, 2}, (MPI_Count[]){1, 2}, MPI_ORDER_C, MPI_CHAR,
                             &corner);
  GIVES(memory, 1, corner, {6, 2}, {10, 2});
  MPI_Type_create_darray_c(2, 1, 1, (MPI_Count[]){7}, (int[]){MPI_DISTRIBUTE_CYCLIC}, (int[]){2}, (int[]){2},
                           MPI_ORDER_C, MPI_CHAR, &share);
  GIVES(memory, 1, share, {2, 2}, {6, 1});
  MPI_Type_free(&vector), MPI_Type_free(&record), MPI_Type_free(&corner), MPI_Type_free(&share);
#endif
}

/* A handle of the inner type that the walker kept would keep its memory too. MPICH, which in some runs leaks in
 * this loop by itself, says so on standard error instead. */
static void handles_are_freed(void) {
  size_t before = 0;
  for (int round = 0; round < 2000; round++) {
    MPI_Datatype inner, outer;
    MPI_Type_vector(2, 1, 2 + round, MPI_INT, &inner);
    MPI_Type_dup(inner, &outer);
    GIVES(memory, 1, outer, {0, 4}, {8 + 4 * round, 4});
    MPI_Type_free(&inner), MPI_Type_free(&outer);
    if (round == 10) before = mallinfo2().uordblks;
  }
#ifdef OPEN_MPI
  CHECK(mallinfo2().uordblks < before + 50000);
#endif
  (void)before;
}

/* MPIs differ in whether two processes share an axis that is not distributed. */
static void undistributed_axis(void) {
  for (int process = 0; process < 2; process++) {
    MPI_Datatype type;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    if (MPI_Type_create_darray(2, process, 1, (int[]){8}, (int[]){MPI_DISTRIBUTE_NONE}, (int[]){MPI_DISTRIBUTE_DFLT_DARG},
                               (int[]){2}, MPI_ORDER_C, MPI_INT, &type) != MPI_SUCCESS)
      continue;
    MPI_Type_commit(&type);
    CHECK(compare_with_mpi(1, type));
    MPI_Type_free(&type);
  }
}

CASE(by_hand) {
  MPI_Init(NULL, NULL);
  pairs_and_bottom();
  empty_parts();
  huge_counts();
  refusals();
  large_count_constructors();
  handles_are_freed();
  undistributed_axis();
  MPI_Finalize();
}

/* Rank 0 sends messages of 3, 5, 7, 7 and 4 fragments, and others that do not count. */
CASE(fragments_sent) {
  int rank, data[64] = {0};
  MPI_Datatype type;
  MPI_Request request;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0) {
    MPI_Type_vector(3, 1, 2, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Send(data, 1, type, 1, 0, MPI_COMM_WORLD);
    MPI_Isend(data, 2, type, 1, 0, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Send(data, 9, MPI_INT, 1, 0, MPI_COMM_WORLD);
    MPI_Send(data, 0, type, 1, 0, MPI_COMM_WORLD);
    MPI_Send(data, 1, type, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
    MPI_Send_init(data, 3, type, 1, 0, MPI_COMM_WORLD, &request);
    MPI_Type_free(&type);
    REPEAT(2) MPI_Start(&request), MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
    MPI_Type_vector(4, 1, 2, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Sendrecv(data, 1, type, 1, 0, NULL, 0, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Type_free(&type);
  } else {
    REPEAT(7) MPI_Recv(data, 64, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  MPI_Finalize();
}
