// What the cmocka suites share. It calls the public API only.
#ifndef TEST_SUPPORT_H
#define TEST_SUPPORT_H

#include "assertions.h"
#include "environment.h"
#include "fixture.h"
#include "shortcuts.h"

#endif
