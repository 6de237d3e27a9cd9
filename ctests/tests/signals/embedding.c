/* Starts Python after its first probe, and interrupts it. With an argument it interrupts itself. */
#include <Python.h>
#include <TAU.h>
#include <signal.h>

__attribute__((constructor, no_instrument_function)) static void undo_a_shells_ignoring(void) {
  signal(SIGINT, SIG_DFL);
}

int main(int argc, char **argv) {
  TAU_START("setup");
  TAU_STOP("setup");
  if (argc > 1 && argv[1]) raise(SIGINT);
  Py_Initialize();
  PyRun_SimpleString("import os, time\n"
                     "try:\n"
                     "    os.kill(os.getpid(), 2)\n"
                     "    time.sleep(100)\n"
                     "except KeyboardInterrupt:\n"
                     "    print('interrupted')\n");
  return Py_FinalizeEx();
}
