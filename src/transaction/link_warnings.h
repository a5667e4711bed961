// What is worth telling about the new code in a draft that has linked.
#ifndef GP_TRANSACTION_LINK_WARNINGS_H
#define GP_TRANSACTION_LINK_WARNINGS_H

#include "transaction/transaction.h"

void gp_warn_about_link(const plugin_transaction *transaction);

#endif
