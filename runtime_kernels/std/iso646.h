#include "detail/built_in.h"
