version: 1
plugins:
  - source: methods.cu
    functions:
      manhattan: float(const Point &, const Point &)
      slow: int(int, int)
      inverse: float(float, int)
variables: # the program's function pointers
  chosen_distance: manhattan
  chosen_radius: slow
  chosen_rate: inverse
