/* The built-in groups of timers. A timer runs if one of its groups is enabled. */
#ifndef TAU_PROFILE_GROUPS_H
#define TAU_PROFILE_GROUPS_H

/* One bit for each group. Those made by name have the bits above 31. */
typedef unsigned long TauGroup_t;

/* Whether the child of a fork keeps what its parent measured. */
enum TauFork_t { TAU_EXCLUDE_PARENT_DATA, TAU_INCLUDE_PARENT_DATA };

#define TAU_DEFAULT              0xffffffff
#define TAU_MESSAGE              0x00000001
#define TAU_PETE                 0x00000002
#define TAU_VIZ                  0x00000004
#define TAU_ASSIGN               0x00000008
#define TAU_IO                   0x00000010
#define TAU_FIELD                0x00000020
#define TAU_LAYOUT               0x00000040
#define TAU_SPARSE               0x00000080
#define TAU_DOMAINMAP            0x00000100
#define TAU_UTILITY              0x00000200
#define TAU_REGION               0x00000400
#define TAU_PARTICLE             0x00000800
#define TAU_MESHES               0x00001000
#define TAU_SUBFIELD             0x00002000
#define TAU_COMMUNICATION        0x00004000
#define TAU_DESCRIPTOR_OVERHEAD  0x00008000
#define TAU_BLITZ                0x00010000
#define TAU_HPCXX                0x00020000
#define TAU_PYTHON               0x00040000
#define TAU_KOKKOS               0x00080000
#define TAU_FFT                  0x00100000
#define TAU_ACLMPL               0x00200000
#define TAU_PAWS1                0x00400000
#define TAU_PAWS2                0x00800000
#define TAU_PAWS3                0x01000000
#define TAU_EXCLUDE              0x04000000
#define TAU_USER4                0x08000000
#define TAU_USER3                0x10000000
#define TAU_USER2                0x20000000
#define TAU_USER1                0x40000000
#define TAU_USER                 0x80000000
#define TAU_DISABLE              0x00000000

/* The same bits by number, as in `--profile 0+3`. */
#define TAU_GROUP_0  0x80000000
#define TAU_GROUP_1  0x40000000
#define TAU_GROUP_2  0x20000000
#define TAU_GROUP_3  0x10000000
#define TAU_GROUP_4  0x08000000
#define TAU_GROUP_5  0x04000000
#define TAU_GROUP_6  0x02000000
#define TAU_GROUP_7  0x01000000
#define TAU_GROUP_8  0x00800000
#define TAU_GROUP_9  0x00400000
#define TAU_GROUP_10 0x00200000
#define TAU_GROUP_11 0x00100000
#define TAU_GROUP_12 0x00080000
#define TAU_GROUP_13 0x00040000
#define TAU_GROUP_14 0x00020000
#define TAU_GROUP_15 0x00010000
#define TAU_GROUP_16 0x00008000
#define TAU_GROUP_17 0x00004000
#define TAU_GROUP_18 0x00002000
#define TAU_GROUP_19 0x00001000
#define TAU_GROUP_20 0x00000800
#define TAU_GROUP_21 0x00000400
#define TAU_GROUP_22 0x00000200
#define TAU_GROUP_23 0x00000100
#define TAU_GROUP_24 0x00000080
#define TAU_GROUP_25 0x00000040
#define TAU_GROUP_26 0x00000020
#define TAU_GROUP_27 0x00000010
#define TAU_GROUP_28 0x00000008
#define TAU_GROUP_29 0x00000004
#define TAU_GROUP_30 0x00000002
#define TAU_GROUP_31 0x00000001

#endif
