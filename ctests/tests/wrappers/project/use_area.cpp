import area;
int main() { return square(3) != 9; }
