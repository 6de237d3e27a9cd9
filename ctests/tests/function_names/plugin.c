/* Built twice, with names of one length, so that the two libraries have one layout. */
static void NAME(void) { __asm__ volatile(""); }
__attribute__((destructor)) static void closing(void) { NAME(); }
void run(void) { NAME(); }

#ifdef CLOSES_LATE
/* With a priority, it runs after the library has called `__cxa_finalize`. */
__attribute__((destructor(200))) static void last(void) { __asm__ volatile(""); }
#endif

#ifdef PADDING
const char padding[PADDING] = {1};
#endif
