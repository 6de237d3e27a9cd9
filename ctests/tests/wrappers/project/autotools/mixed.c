void advance(int *step);
int catching(int value);

int main(void) {
  int step = 0;
  advance(&step);
  return catching(step) != 1;
}
