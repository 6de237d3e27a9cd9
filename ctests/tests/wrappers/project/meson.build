project('program', 'c', default_options: ['werror=true'])
assert(not meson.get_compiler('c').has_function('MPI_Init'))
executable('program', 'main.c', link_with: shared_library('work', 'work.c'))
