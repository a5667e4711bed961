// Stands for a header that has nothing for device code. It is empty, so host code that needs it
// does not compile, and is left out like any other host code with errors.
