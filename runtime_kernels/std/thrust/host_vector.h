#include "../detail/host_only.h"
