// The linker takes this file only if it was given the library without its --wrap options. The
// symbol that it then cannot find says so.
void gp_cudart_unwrapped(void) __asm__("__real_cudaGetFuncBySymbol");
void gp_cudart_missing(void) __asm__("link_with_all_that_pkg_config_gives_for_gpuplug_cudart");

void gp_cudart_unwrapped(void) {
    gp_cudart_missing();
}
