/* Seeded random datatypes, nested, from every constructor of MPI 3. */
#include <mpi.h>
#include <stdint.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))
#define MOST_BLOCKS 4
#define MOST_DIMENSIONS 3

enum constructor {
  DUP, CONTIGUOUS, VECTOR, HVECTOR, INDEXED, HINDEXED, INDEXED_BLOCK, HINDEXED_BLOCK, STRUCT,
  SUBARRAY, DARRAY, RESIZED, CONSTRUCTORS
};

static uint64_t random_state;

/* From `least` to `most`, both included. */
static int between(int least, int most) {
  random_state = random_state * 6364136223846793005u + 1442695040888963407u;
  return least + (int)((random_state >> 33) % (uint64_t)(most - least + 1));
}

static MPI_Aint extent_of(MPI_Datatype type) {
  MPI_Aint lower_bound, extent;
  MPI_Type_get_extent(type, &lower_bound, &extent);
  return extent;
}

static int size_of(MPI_Datatype type) {
  int size;
  MPI_Type_size(type, &size);
  return size;
}

static void release(MPI_Datatype type) {
  int ints, addresses, types, combiner;
  MPI_Type_get_envelope(type, &ints, &addresses, &types, &combiner);
  if (types > 0) MPI_Type_free(&type);
}

static MPI_Datatype random_predefined(void) {
  MPI_Datatype types[] = {MPI_CHAR,        MPI_SHORT,      MPI_INT,      MPI_DOUBLE,          MPI_INT64_T,
                          MPI_C_BOOL,      MPI_SHORT_INT,  MPI_LONG_INT, MPI_DOUBLE_INT,      MPI_2INT,
                          MPI_LONG_DOUBLE, MPI_FLOAT_INT,  MPI_BYTE,     MPI_LONG_DOUBLE_INT, MPI_C_DOUBLE_COMPLEX,
                          MPI_INT,         MPI_INT,        MPI_INT};
  MPI_Type_create_f90_integer(4, &types[COUNT_OF(types) - 1]);
  MPI_Type_create_f90_real(10, MPI_UNDEFINED, &types[COUNT_OF(types) - 2]);
  MPI_Type_create_f90_complex(5, MPI_UNDEFINED, &types[COUNT_OF(types) - 3]);
  MPI_Datatype type = types[between(0, COUNT_OF(types) - 1)];
#if defined(MPICH) || OMPI_MAJOR_VERSION >= 5
  /* These pack a long double by assignment, which skips its padding. */
  if (type == MPI_LONG_DOUBLE || type == MPI_LONG_DOUBLE_INT) return MPI_DOUBLE;
#endif
  return type;
}

/* Seldom zero. */
static int random_length(int most) { return between(0, 15) ? between(1, most) : 0; }

/* Often a multiple of the extent, so that blocks touch. */
static MPI_Aint random_offset(MPI_Datatype type) {
  return between(0, 1) ? between(-4, 4) * extent_of(type) : 4 * between(-20, 20);
}

static MPI_Datatype random_array(enum constructor constructor, MPI_Datatype old) {
  int rank = between(1, MOST_DIMENSIONS), order = between(0, 1) ? MPI_ORDER_C : MPI_ORDER_FORTRAN;
  int sizes[MOST_DIMENSIONS], lengths[MOST_DIMENSIONS], starts[MOST_DIMENSIONS];
  int ways[MOST_DIMENSIONS], blocks[MOST_DIMENSIONS], grid[MOST_DIMENSIONS], processes = 1;
  for (int axis = 0; axis < rank; axis++) {
    sizes[axis] = between(1, 12 / rank);
    lengths[axis] = between(1, sizes[axis]);
    starts[axis] = between(0, sizes[axis] - lengths[axis]);
    ways[axis] = (int[]){MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_NONE}[between(0, 2)];
    processes *= grid[axis] = ways[axis] == MPI_DISTRIBUTE_NONE ? 1 : between(1, 3);
    int least = ways[axis] == MPI_DISTRIBUTE_BLOCK ? (sizes[axis] + grid[axis] - 1) / grid[axis] : 1;
    blocks[axis] = between(0, 1) ? MPI_DISTRIBUTE_DFLT_DARG : least + between(0, 2);
  }
  MPI_Datatype type;
  if (constructor == SUBARRAY)
    MPI_Type_create_subarray(rank, sizes, lengths, starts, order, old, &type);
  else
    MPI_Type_create_darray(processes, between(0, processes - 1), rank, sizes, ways, blocks, grid, order, old, &type);
  return type;
}

static MPI_Datatype random_type(int depth);

/* A type to build on. Both MPIs contradict their own extents, or crash, when they pack a type with an empty
 * type inside; MPICH also with one of negative extent. */
static MPI_Datatype random_part(int depth) {
  for (;;) {
    MPI_Datatype type = random_type(depth);
    int is_usable = size_of(type) > 0;
#ifdef MPICH
    is_usable &= extent_of(type) >= 0;
#endif
    if (is_usable) return type;
    release(type);
  }
}

static MPI_Datatype random_type(int depth) {
  if (depth == 0) return random_predefined();
  enum constructor constructor = between(0, CONSTRUCTORS - 1);
  MPI_Datatype type, old = random_part(depth - 1), fields[MOST_BLOCKS];
  int count = random_length(MOST_BLOCKS), lengths[MOST_BLOCKS], indices[MOST_BLOCKS];
  MPI_Aint offsets[MOST_BLOCKS];
  for (int block = 0; block < MOST_BLOCKS; block++) {
    lengths[block] = random_length(3);
    indices[block] = between(-6, 6);
    offsets[block] = random_offset(old);
    fields[block] = block && constructor == STRUCT ? random_part(between(0, depth - 1)) : old;
  }
#ifdef OPEN_MPI
  /* Open MPI 4.1 takes a stride of -1 byte to mean that there is none. */
  if (constructor == VECTOR && indices[0] * extent_of(old) == -1) indices[0] *= 2;
  if (constructor == HVECTOR && offsets[0] == -1) offsets[0] = -2;
#endif
  switch (constructor) {
    case DUP: MPI_Type_dup(old, &type); break;
    case CONTIGUOUS: MPI_Type_contiguous(count, old, &type); break;
    case VECTOR: MPI_Type_vector(count, lengths[0], indices[0], old, &type); break;
    case HVECTOR: MPI_Type_create_hvector(count, lengths[0], offsets[0], old, &type); break;
    case INDEXED: MPI_Type_indexed(count, lengths, indices, old, &type); break;
    case HINDEXED: MPI_Type_create_hindexed(count, lengths, offsets, old, &type); break;
    case INDEXED_BLOCK: MPI_Type_create_indexed_block(count, lengths[0], indices, old, &type); break;
    case HINDEXED_BLOCK: MPI_Type_create_hindexed_block(count, lengths[0], offsets, old, &type); break;
    case STRUCT:
      MPI_Type_create_struct(count, lengths, offsets, fields, &type);
      for (int block = 1; block < MOST_BLOCKS; block++) release(fields[block]);
      break;
    case RESIZED: MPI_Type_create_resized(old, offsets[0], offsets[1], &type); break;
    default: type = random_array(constructor, old);
  }
  release(old);
  return type;
}
