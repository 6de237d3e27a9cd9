/* A library that includes no <signal.h>, and so may use that header's names. */
double signal[4] = {1, 2, 3, 4};
int sigset;
int ssignal(void) { return 5; }

double use_own_names(void) {
  sigset = ssignal();
  return signal[1] += sigset;
}
