#include "case.h"

static void flux(void) {
  TAU_START("flux");
  call("limiter");
  TAU_STOP("flux");
}

CASE(tree) {
  TAU_START("advance");
  REPEAT(2) flux();
  call("limiter");
  TAU_STOP("advance");
}

TAU_GLOBAL_PHASE_EXTERNAL(checkpoint);
TAU_GLOBAL_PHASE(checkpoint, "checkpoint", "", TAU_IO)

CASE(phases) {
  call("limiter");
  TAU_PHASE_CREATE_STATIC(evolve, "evolve", "", TAU_USER);
  TAU_PHASE_START(evolve);
  flux();
  TAU_GLOBAL_PHASE_START(checkpoint);
  call("limiter");
  TAU_GLOBAL_PHASE_STOP(checkpoint);
  TAU_PHASE_STOP(evolve);
}

CASE(named_phases) {
  REPEAT(2) {
    char name[16];
    snprintf(name, sizeof name, "level %ld", repeat);
    TAU_PHASE_CREATE_DYNAMIC(level, name, "", TAU_USER);
    TAU_PHASE_START(level);
    TAU_PHASE_STOP(level);
    TAU_PHASE_CREATE_DYNAMIC_AUTO(cycle, "cycle", "", TAU_USER);
    TAU_PHASE_START(cycle);
    TAU_PHASE_STOP(cycle);
    TAU_DYNAMIC_PHASE_START("pass");
    call("smooth");
    TAU_DYNAMIC_PHASE_STOP("pass");
    TAU_STATIC_PHASE_START("restrict");
    call("smooth");
    TAU_STATIC_PHASE_STOP("restrict");
  }
}
