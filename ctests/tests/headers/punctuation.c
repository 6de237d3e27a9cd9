/* In the original header some macros bring their own semicolon or braces, and the rest are
 * expressions. Sources lean on both. */
#include <TAU.h>

int main(int argc, char **argv) {
  TAU_PROFILE_DECLARE_TIMER(declared)
  TAU_PROFILE_TIMER(timer, "timer", "", TAU_USER)
  TAU_REGISTER_EVENT(event, "event")
  TAU_REGISTER_CONTEXT_EVENT(placed, "placed")
  TAU_PROFILE_CREATE_DYNAMIC_AUTO(numbered, "numbered", "", TAU_USER)
  TAU_PHASE_CREATE_DYNAMIC_AUTO(phase, "phase", "", TAU_USER)
  TAU_PROFILE_CREATE_TIMER(declared, "declared", "", TAU_USER)
  TAU_PROFILE_INIT(argc, argv)
  TAU_PROFILE_SET_NODE(0)
  TAU_PROFILE_SET_CONTEXT(0)
  TAU_REGISTER_THREAD()
  TAU_METADATA("key", "value")
  TAU_PROFILE_START(timer)
  TAU_EVENT(event, 1)
  TAU_CONTEXT_EVENT(placed, 1)
  TAU_TRACE_SENDMSG(0, 0, 1)
  TAU_PROFILE_STOP(timer)
  TAU_DISABLE_GROUP(TAU_IO)
  TAU_ENABLE_INSTRUMENTATION()
  TAU_DYNAMIC_TIMER_START("counted")
  TAU_DYNAMIC_TIMER_STOP("counted")

  if (argc == 1) TAU_PROFILE_START(declared) else TAU_DB_DUMP()
  if (argc == 1) TAU_PROFILE_STOP(declared) else TAU_DB_PURGE()
  if (argc == 1) TAU_START("named"); else TAU_BCAST_DATA(1);
  if (argc == 1) TAU_STOP("named"); else TAU_TRACK_MEMORY_HERE();
  if (argc == 2) TAU_PHASE_START(phase); else TAU_ENABLE_ALL_GROUPS();
  if (argc == 2) TAU_STATIC_PHASE_START("other"); else TAU_ENABLE_GROUP_NAME("mine");
  argc == 2 ? TAU_PHASE_STOP(phase) : (TAU_SCAN_DATA(1), TAU_GATHER_DATA(2));
  return TAU_GET_PROFILE_GROUP("mine") == 0;
}
