#include <fstream>
#include <iostream>

int main() {
  {
    std::ofstream out("numbers.dat");
    for (int i = 0; i < 50000; i++) out << i << '\n';
  }
  std::ifstream in("numbers.dat");
  long sum = 0;
  for (int number; in >> number;) sum += number;
  std::cout << "sum " << sum << std::endl;
}
