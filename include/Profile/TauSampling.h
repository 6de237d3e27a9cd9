/* One of the names under which programs include TAU's interface. */
#include "TauCAPI.h"
