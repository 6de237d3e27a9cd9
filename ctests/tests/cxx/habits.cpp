// Leans on what TAU's own header brings with it.
extern "C" {
#include <Profile/Profiler.h>
}

int main() {
  vector<string> names(1, "unqualified");
  TAU_PROFILE(names[0], "", TAU_DEFAULT);
  return RtsLayer::myThread() + (int)strlen("") + (getpid() < 0);
}
