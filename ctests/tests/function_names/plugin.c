/* Built twice, with names of one length, so that the two libraries have one layout. */
static void NAME(void) { __asm__ volatile(""); }
__attribute__((destructor)) static void closing(void) { NAME(); }
void run(void) { NAME(); }

#ifdef PADDING
const char padding[PADDING] = {1};
#endif
