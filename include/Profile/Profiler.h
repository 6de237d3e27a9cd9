/* One of the names under which programs include TAU's interface. */
#include "../TAU.h"
