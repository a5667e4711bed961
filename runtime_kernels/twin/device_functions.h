#include <twin/prelude.h>
