#include <detail/thrust.h>
