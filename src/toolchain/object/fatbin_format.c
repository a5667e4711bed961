#include "toolchain/object/fatbin_format.h"

#include "base/containers.h"
#include "base/error.h"
#include "toolchain/object/cubin.h"
#include "toolchain/object/section.h"

#include <gelf.h>
#include <lz4.h>
#include <string.h>
#include <zstd.h>

#define FATBIN_MAGIC 0xba55ed50U

enum {
    FATBIN_VERSION = 1,
    FLAG_LZ4 = 0x2000,
    FLAG_ZSTD = 0x8000,
    FLAG_SPECIFIC = 0x100000,
    FLAG_FAMILY = 0x200000,
    LZ4_BEST_RATIO = 255,
    FIRST_ABI_WITH_NOTES = 8,
};

typedef struct fatbin_header {
    guint32 magic;
    guint16 version, header_size;
    guint64 size; // of the entries
} fatbin_header;

// Offsets count from the start of the entry, and lie within its header_size.
typedef struct entry_header {
    guint16 kind, version;
    guint32 header_size;
    guint64 payload_size; // with padding
    guint32 packed_size;
    guint32 options_at; // of an extent, or 0
    guint32 code_version, architecture;
    guint32 name_at, name_size;
    guint64 flags, key, unpacked_size;
} entry_header;

typedef struct extent {
    guint32 offset, size;
} extent;

// The start of a cubin's note about its target.
typedef struct target_note {
    Elf64_Nhdr header;
    char owner[sizeof "NVIDIA Corp"];
    guint16 version, virtual_architecture;
} target_note;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Elf, elf_end)

// Copies a struct out of `data`, where it need not be aligned.
static gboolean read_at(const guint8 *data, size_t size, size_t offset, void *to, size_t length) {
    if (!gp_range_fits(offset, length, size))
        return FALSE;
    memcpy(to, data + offset, length);
    return TRUE;
}

static void *damaged(GError **error, const char *part) {
    gp_fail(error, PLUGIN_ERROR_SOURCE, "its %s is damaged or cut short", part);
    return NULL;
}

static void *unusable(GError **error, const char *reason) {
    gp_fail(error, PLUGIN_ERROR_NOT_FOUND, "%s", reason);
    return NULL;
}

// As gp_find_sections(), but it stores the section's bytes.
static int find_sections(GBytes *file, const char *name, GBytes **first) {
    gp_section section;
    const int count = gp_find_sections(file, name, &section);
    if (count > 0)
        *first = g_bytes_new_from_bytes(file, section.offset, section.size);
    return count;
}

static void *several_fatbins(GError **error) {
    return unusable(error, "it holds several fatbins, as the output of ld -r does");
}

GBytes *gp_fatbin_of_object(GBytes *object, GError **error) {
    g_autoptr(GBytes) fatbin = NULL;
    g_autoptr(GBytes) whole_program = NULL;
    const int relocatable = find_sections(object, "__nv_relfatbin", &fatbin);
    const int others = find_sections(object, ".nv_fatbin", &whole_program);
    if (relocatable < 0 || others < 0)
        return damaged(error, "table of ELF sections");
    if (!relocatable)
        return unusable(error,
                        others ? "its device code is not relocatable" : "it holds no device code");
    return relocatable + others > 1 ? several_fatbins(error) : g_steal_pointer(&fatbin);
}

// Stores the entry at the start of `data`, and returns its length, or 0 if it is damaged.
static size_t read_entry(const guint8 *data, size_t size, gp_fatbin_entry *entry) {
    entry_header header;
    if (!read_at(data, size, 0, &header, sizeof header) || header.header_size < sizeof header ||
        !gp_range_fits(header.header_size, header.payload_size, size) ||
        header.packed_size > header.payload_size)
        return 0;
    extent options = {0, header.kind == GP_FATBIN_LTO_IR ? header.header_size : 0};
    if (header.kind == GP_FATBIN_PTX && header.options_at &&
        !(read_at(data, header.header_size, header.options_at, &options, sizeof options) &&
          gp_range_fits(options.offset, options.size, header.header_size)))
        return 0;
    *entry = (gp_fatbin_entry){
        .kind = header.kind,
        .architecture = {header.architecture, header.flags & FLAG_SPECIFIC
                                                  ? GP_ARCHITECTURE_SPECIFIC
                                              : header.flags & FLAG_FAMILY ? GP_ARCHITECTURE_FAMILY
                                                                           : GP_ARCHITECTURE_PLAIN},
        .options = (const char *)data + options.offset,
        .options_size = options.size,
        .payload = data + header.header_size,
        .payload_size = header.unpacked_size ? header.packed_size : header.payload_size,
        .unpacked_size = header.unpacked_size,
        .flags = header.flags,
        .scrambled = header.key != 0,
    };
    return header.header_size + header.payload_size;
}

// The host's linker joins the fatbins of its inputs, with zeros between them for alignment.
static size_t skip_padding(const guint8 *data, size_t size, size_t offset) {
    while (offset < size && !data[offset])
        offset++;
    return offset;
}

// Reads the header of the next fatbin from `*offset` on, and leaves that at its start. FALSE if no
// whole one is there.
static gboolean next_fatbin(const guint8 *data, size_t size, size_t *offset,
                            fatbin_header *header) {
    *offset = skip_padding(data, size, *offset);
    return read_at(data, size, *offset, header, sizeof *header) && header->magic == FATBIN_MAGIC &&
           header->header_size >= sizeof *header &&
           gp_range_fits(*offset + header->header_size, header->size, size);
}

static gboolean fatbin_follows(const guint8 *data, size_t size, size_t offset) {
    guint32 magic = 0;
    return read_at(data, size, skip_padding(data, size, offset), &magic, sizeof magic) &&
           magic == FATBIN_MAGIC;
}

GArray *gp_fatbin_entries(GBytes *fatbin, GError **error) {
    size_t size = 0;
    const guint8 *data = g_bytes_get_data(fatbin, &size);
    fatbin_header header;
    if (!read_at(data, size, 0, &header, sizeof header) || header.magic != FATBIN_MAGIC)
        return damaged(error, "fatbin");
    if (header.version != FATBIN_VERSION)
        return unusable(error, "its fatbin is of an unknown version");
    if (header.header_size < sizeof header || !gp_range_fits(header.header_size, header.size, size))
        return damaged(error, "fatbin");
    const size_t end = header.header_size + header.size;
    if (fatbin_follows(data, size, end))
        return several_fatbins(error);

    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(gp_fatbin_entry));
    for (size_t offset = header.header_size; offset < end;) {
        gp_fatbin_entry entry;
        const size_t length = read_entry(data + offset, end - offset, &entry);
        if (!length)
            return damaged(error, "fatbin");
        if (entry.kind == GP_FATBIN_PTX || entry.kind == GP_FATBIN_CUBIN)
            g_array_append_val(entries, entry);
        offset += length;
    }
    return g_steal_pointer(&entries);
}

GArray *gp_fatbin_lto_entries(GBytes *code, gboolean host_object) {
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(gp_fatbin_entry));
    g_autoptr(GBytes) fatbins = host_object ? NULL : g_bytes_ref(code);
    if (host_object && find_sections(code, "__nv_relfatbin", &fatbins) <= 0)
        return entries;
    size_t size = 0;
    const guint8 *data = g_bytes_get_data(fatbins, &size);
    fatbin_header header;
    for (size_t offset = 0; next_fatbin(data, size, &offset, &header);) {
        const size_t end = offset + header.header_size + header.size;
        for (offset += header.header_size; offset < end;) {
            gp_fatbin_entry entry;
            const size_t length = read_entry(data + offset, end - offset, &entry);
            if (!length)
                return entries;
            if (entry.kind == GP_FATBIN_LTO_IR)
                g_array_append_val(entries, entry);
            offset += length;
        }
    }
    return entries;
}

size_t gp_fatbin_size(const void *fatbin) {
    fatbin_header header;
    memcpy(&header, fatbin, sizeof header);
    return header.header_size + (header.magic == FATBIN_MAGIC ? header.size : 0);
}

static gboolean add_fatbins_of_elf(GBytes *file, GPtrArray *fatbins, GError **error) {
    g_autoptr(GBytes) section = NULL;
    if (find_sections(file, "__nv_relfatbin", &section) < 0)
        return damaged(error, "table of ELF sections") != NULL;
    size_t size = 0;
    const guint8 *data = section ? g_bytes_get_data(section, &size) : NULL;
    size_t offset = 0;
    for (fatbin_header header; next_fatbin(data, size, &offset, &header);) {
        g_ptr_array_add(fatbins,
                        g_bytes_new_from_bytes(section, offset, header.header_size + header.size));
        offset += header.header_size + header.size;
    }
    return offset == size || damaged(error, "fatbin") != NULL;
}

gboolean gp_fatbins_of_file(GBytes *file, GPtrArray *fatbins, GError **error) {
    g_autoptr(Elf) elf = gp_elf_open(file);
    if (elf_kind(elf) == ELF_K_ELF)
        return add_fatbins_of_elf(file, fatbins, error);
    if (elf_kind(elf) != ELF_K_AR)
        return gp_fail(error, PLUGIN_ERROR_SOURCE, "this is neither a program nor a library");
    for (Elf_Cmd command = ELF_C_READ_MMAP; command != ELF_C_NULL;) {
        g_autoptr(Elf) member = elf_begin(-1, command, elf);
        size_t size = 0;
        const char *data = elf_kind(member) == ELF_K_ELF ? elf_rawfile(member, &size) : NULL;
        g_autoptr(GBytes) copy = data ? g_bytes_new(data, size) : NULL; // which aligns it
        if (copy && !add_fatbins_of_elf(copy, fatbins, error))
            return FALSE;
        command = elf_next(member);
    }
    return TRUE;
}

// Whether the payload could come to the size that its header claims.
static gboolean size_is_credible(const gp_fatbin_entry *entry) {
    if (entry->flags & FLAG_LZ4)
        return entry->payload_size <= LZ4_MAX_INPUT_SIZE &&
               entry->unpacked_size / LZ4_BEST_RATIO <= entry->payload_size;
    const guint64 size = ZSTD_getFrameContentSize(entry->payload, entry->payload_size);
    return size == entry->unpacked_size || size == ZSTD_CONTENTSIZE_UNKNOWN;
}

static gboolean decompress(const gp_fatbin_entry *entry, char *to) {
    const size_t size = entry->unpacked_size;
    if (entry->flags & FLAG_LZ4)
        return LZ4_decompress_safe((const char *)entry->payload, to, (int)entry->payload_size,
                                   (int)size) == (int)size;
    return ZSTD_decompress(to, size, entry->payload, entry->payload_size) == size;
}

GBytes *gp_fatbin_unpack(const gp_fatbin_entry *entry, GError **error) {
    const gboolean compressed = (entry->flags & (FLAG_LZ4 | FLAG_ZSTD)) != 0;
    if (entry->scrambled || (entry->unpacked_size && !compressed))
        return unusable(error, "its code is stored in an unknown form");
    if (!compressed)
        return g_bytes_new(entry->payload, entry->payload_size);
    if (!entry->unpacked_size || !size_is_credible(entry))
        return damaged(error, "compressed code");
    if (entry->unpacked_size > (guint64)GP_FATBIN_MAX_UNPACKED_MIB << 20)
        return unusable(error,
                        "its code unpacks to over " G_STRINGIFY(GP_FATBIN_MAX_UNPACKED_MIB) " MiB");
    g_autofree char *code = g_try_malloc(entry->unpacked_size);
    if (!code)
        return unusable(error, "there is no memory to unpack its code");
    if (!decompress(entry, code))
        return damaged(error, "compressed code");
    return g_bytes_new_take(g_steal_pointer(&code), entry->unpacked_size);
}

guint gp_fatbin_virtual_architecture(GBytes *cubin) {
    Elf64_Ehdr header;
    if (!read_at(g_bytes_get_data(cubin, NULL), g_bytes_get_size(cubin), 0, &header, sizeof header))
        return 0;
    if (header.e_ident[EI_ABIVERSION] < FIRST_ABI_WITH_NOTES)
        return (header.e_flags >> 16) & 0xff;
    g_autoptr(GBytes) section = NULL;
    if (!find_sections(cubin, ".note.nv.cuinfo", &section))
        find_sections(cubin, ".note.nv.cuver", &section); // its name in CUDA 12
    target_note note;
    return section && read_at(g_bytes_get_data(section, NULL), g_bytes_get_size(section), 0, &note,
                              sizeof note)
               ? note.virtual_architecture
               : 0;
}
