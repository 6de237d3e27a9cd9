volatile int sink;
static inline void tiny(void) { sink++; }
__attribute__((noinline)) void used(void) { tiny(); }
void unused(void) { sink = 2; }
int main(void) {
  used();
  return 0;
}
