/* Built with OPAL_WANT_MEMCHECKER=0 and no library. Exits with 0 if nothing was evaluated. */
#include <Profile/TauOpal.h>

int main(void) {
  char only_checked[8], vbits[8];
  size_t length = 8;
  opal_memchecker_base_mem_noaccess(only_checked, length++);
  opal_memchecker_base_mem_undefined(only_checked, length++);
  opal_memchecker_base_mem_defined(only_checked, length++);
  opal_memchecker_base_mem_defined_if_addressable(only_checked, length++);
  opal_memchecker_base_create_block(only_checked, length++, "name");
  opal_memchecker_base_discard_block(only_checked);
  opal_memchecker_base_leakcheck();
  opal_memchecker_base_get_vbits(only_checked, vbits, length++);
  opal_memchecker_base_set_vbits(only_checked, vbits, length++);
  opal_memchecker_base_isdefined(only_checked, length++);
  return opal_memchecker_base_select() != OPAL_SUCCESS || opal_memchecker_base_runindebugger() ||
         opal_memchecker_base_selected || opal_memchecker_base_isaddressable(NULL, 1) || length != 8;
}
