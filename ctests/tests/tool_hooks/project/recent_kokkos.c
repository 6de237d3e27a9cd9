/* Finds a tool by the rules of Kokkos 3.7 and later, and runs one kernel on an OpenACC device. */
#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(void) {
  const char *older = getenv("KOKKOS_PROFILE_LIBRARY"), *newer = getenv("KOKKOS_TOOLS_LIBS");
  if (older) puts("deprecated");
  if (older && newer && strcmp(older, newer) != 0) abort();
  void *tool = dlopen(newer ? newer : older, RTLD_NOW | RTLD_GLOBAL);
  if (!tool) return 1;

  void (*init)(int, uint64_t, uint32_t, void *) = dlsym(tool, "kokkosp_init_library");
  void (*request)(uint32_t, bool *) = dlsym(tool, "kokkosp_request_tool_settings");
  void (*begin)(const char *, uint32_t, uint64_t *) = dlsym(tool, "kokkosp_begin_parallel_for");
  void (*end)(uint64_t) = dlsym(tool, "kokkosp_end_parallel_for");
  bool settings[256] = {true};
  uint64_t kernel;
  init(0, 20240906, 0, NULL);
  if (request) request(1, settings);
  if (settings[0]) puts("fences");
  if (begin) begin("fill", 8 << 24 | 2 << 17 | 5, &kernel);
  if (end) end(kernel);
  return 0;
}
