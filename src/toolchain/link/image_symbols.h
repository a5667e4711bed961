// Checks that a linked image has every symbol that loading it and launching from it will look up.
// It needs no device, so `gpuplug check` refuses what a load would.
#ifndef GP_TOOLCHAIN_LINK_IMAGE_SYMBOLS_H
#define GP_TOOLCHAIN_LINK_IMAGE_SYMBOLS_H

#include "toolchain/link/image.h"

// The image's slots must have been planned. On failure `culprit` is the symbol's source.
gboolean gp_check_image_symbols(const gp_image *image, const gp_source **culprit, GError **error);

#endif
