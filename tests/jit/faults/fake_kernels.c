// What the fake driver knows of kernels: which never end, and which launches wait for those.
#include "fake_books.h"

#include <builtin.h>
#include <gelf.h>
#include <gpuplug/detail/abi.h>
#include <string.h>

static Elf *open_image(const fake_object *module) {
    elf_version(EV_CURRENT);
    return elf_memory(module->bytes, module->size);
}

static Elf_Data *find_section(Elf *image, const char *name, GElf_Shdr *header) {
    size_t names = 0;
    elf_getshdrstrndx(image, &names);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image, section));) {
        if (gelf_getshdr(section, header) &&
            g_strcmp0(elf_strptr(image, names, header->sh_name), name) == 0)
            return elf_getdata(section, NULL);
    }
    return NULL;
}

unsigned fake_read_symbol(const fake_object *module, const char *name, Elf64_Sym *symbol) {
    Elf *image = open_image(module);
    GElf_Shdr header = {0};
    Elf_Data *symbols = find_section(image, ".symtab", &header);
    unsigned found = 0;
    for (int i = 1; !found && gelf_getsym(symbols, i, symbol); i++) {
        if (g_strcmp0(elf_strptr(image, header.sh_link, symbol->st_name), name) == 0)
            found = (unsigned)i;
    }
    elf_end(image);
    return found;
}

// 0 if the linker could not work it out.
static size_t stack_of(const fake_object *kernel) {
    enum { STACK_RECORD = 0x00081204 }; // eight bytes of attribute 0x12: a symbol and its stack
    Elf64_Sym symbol;
    const guint32 start[] = {STACK_RECORD, fake_read_symbol(kernel->module, kernel->name, &symbol)};
    Elf *image = open_image(kernel->module);
    GElf_Shdr header;
    const Elf_Data *info = find_section(image, ".nv.info", &header);
    const char *record = info ? memmem(info->d_buf, info->d_size, start, sizeof start) : NULL;
    guint32 stack = 0;
    if (record)
        memcpy(&stack, record + sizeof start, sizeof stack);
    elf_end(image);
    return stack == G_MAXUINT32 ? 0 : stack;
}

static gpuplug_state state_of(const fake_object *module) {
    gpuplug_state state;
    memcpy(&state, fake_find_symbol(module, "gpuplug_module")->bytes, sizeof state);
    return state;
}

unsigned fake_target_of(CUmodule module, unsigned slot) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&fake_lock);
    return state_of((const fake_object *)module).table[slot].target;
}

void fake_wait_for_all(const char *call) {
    if (fake_find_live(FAKE_RUN))
        fake_complain("%s can wait for ever behind a persistent kernel", call);
}

void fake_wait_for(const fake_object *work, const char *call) {
    if (work && work->behind && work->behind->live)
        fake_complain("%s waits for a persistent kernel", call);
}

static void launch_for_the_first_time(fake_object *kernel) {
    kernel->launched = true;
    const size_t stack = stack_of(kernel);
    if (stack > fake.stack_limit) {
        fake_wait_for_all("a launch that needs a larger stack");
        fake.stack_limit = stack;
    }
    Elf64_Sym symbol;
    if (fake_read_symbol(kernel->module, "malloc", &symbol) ||
        fake_read_symbol(kernel->module, "vprintf", &symbol))
        fake_wait_for_all("the first launch of a kernel that may need the heap or printf()");
}

void fake_move_words(void *const *arguments) {
    const gp_word_move *moves = *(const gp_word_move **)arguments[0];
    for (unsigned i = 0; i < *(const unsigned *)arguments[1]; i++) {
        void *to = (void *)moves[i].to;
        const void *from =
            moves[i].kind == GP_MOVE_COPY ? (void *)moves[i].operand : &moves[i].value;
        if (!fake_touch(to, sizeof(guint64)) ||
            (from != &moves[i].value && !fake_touch(from, sizeof(guint64))))
            fake_complain("a word was moved to or from memory that is not the device's");
        if (!*fake_misuse() && (moves[i].kind != GP_MOVE_REPLACE ||
                                memcmp(to, &moves[i].operand, sizeof(guint64)) == 0))
            memcpy(to, from, sizeof(guint64));
    }
}

void fake_launch(fake_object *kernel, fake_object *stream) {
    if (!kernel->launched)
        launch_for_the_first_time(kernel);
    if (stream && strstr(kernel->name, "endless")) {
        stream->behind = fake_make(FAKE_RUN, 0);
        stream->behind->park = &state_of(kernel->module).signals->park;
    }
}
