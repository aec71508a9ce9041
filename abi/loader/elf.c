#include "loader.h"

static const ElfW(Dyn) *entry(const struct link_map *object, ElfW(Sxword) tag)
{
	for (const ElfW(Dyn) *d = object->l_ld; d && d->d_tag != DT_NULL; d++)
		if (d->d_tag == tag)
			return d;
	return NULL;
}

/* The dynamic linker has made an address absolute, unless the dynamic section is read-only. */
static const void *table(const struct link_map *object, ElfW(Sxword) tag)
{
	const ElfW(Dyn) *d = entry(object, tag);
	if (!d)
		return NULL;
	return (const void *)(d->d_un.d_ptr < object->l_addr ? d->d_un.d_ptr + object->l_addr : d->d_un.d_ptr);
}

struct gnu_hash {
	uint32_t buckets, first_symbol, filter_words, filter_shift;
	ElfW(Addr) filter[]; /* then the buckets, then each hashed symbol's hash with a bit that ends its chain */
};

struct sysv_hash {
	uint32_t buckets, symbols;
};

static bool is_definition(const ElfW(Sym) *symbol, const char *names, const char *name)
{
	return symbol->st_shndx != SHN_UNDEF && equal(names + symbol->st_name, name);
}

bool defines(const struct link_map *object, const char *name)
{
	const ElfW(Sym) *symbols = table(object, DT_SYMTAB);
	const char *names = table(object, DT_STRTAB);
	const struct gnu_hash *gnu = table(object, DT_GNU_HASH);

	if (!gnu || gnu->buckets == 0) {
		const struct sysv_hash *sysv = table(object, DT_HASH);
		for (uint32_t i = 1; sysv && i < sysv->symbols; i++)
			if (is_definition(&symbols[i], names, name))
				return true;
		return false;
	}
	uint32_t hash = 5381;
	for (const char *c = name; *c; c++)
		hash = hash * 33 + (unsigned char)*c;
	const uint32_t *buckets = (const uint32_t *)&gnu->filter[gnu->filter_words], *hashes = buckets + gnu->buckets;
	for (uint32_t i = buckets[hash % gnu->buckets]; i != 0; i++) {
		uint32_t theirs = hashes[i - gnu->first_symbol];
		if ((theirs | 1) == (hash | 1) && is_definition(&symbols[i], names, name))
			return true;
		if (theirs & 1)
			break;
	}
	return false;
}

static uint32_t relocated_limit(const struct link_map *object, ElfW(Sxword) start, ElfW(Sxword) bytes, uint32_t limit)
{
	const ElfW(Rela) *relocations = table(object, start);
	const ElfW(Dyn) *size = entry(object, bytes);

	for (size_t i = 0; relocations && size && i < size->d_un.d_val / sizeof *relocations; i++)
		if (ELF64_R_SYM(relocations[i].r_info) >= limit)
			limit = ELF64_R_SYM(relocations[i].r_info) + 1;
	return limit;
}

/* Imports lie among the first import_limit symbols. */
static uint32_t import_limit(const struct link_map *object)
{
	const struct gnu_hash *gnu = table(object, DT_GNU_HASH);
	if (gnu && gnu->first_symbol > 1) /* GNU ld leaves it at 1 in an object that exports nothing */
		return gnu->first_symbol;
	return relocated_limit(object, DT_RELA, DT_RELASZ, relocated_limit(object, DT_JMPREL, DT_PLTRELSZ, 0));
}

bool imports(const struct link_map *object, const char *prefix)
{
	const ElfW(Sym) *symbols = table(object, DT_SYMTAB);
	const char *names = table(object, DT_STRTAB);

	for (uint32_t i = 1, limit = import_limit(object); i < limit; i++)
		if (symbols[i].st_shndx == SHN_UNDEF && after(names + symbols[i].st_name, prefix))
			return true;
	return false;
}

bool imports_tls_from(const struct link_map *importer, const struct link_map *object)
{
	const ElfW(Sym) *symbols = table(importer, DT_SYMTAB);
	const char *names = table(importer, DT_STRTAB);

	for (uint32_t i = 1, limit = import_limit(importer); i < limit; i++)
		if (ELF64_ST_TYPE(symbols[i].st_info) == STT_TLS && symbols[i].st_shndx == SHN_UNDEF &&
		    defines(object, names + symbols[i].st_name))
			return true;
	return false;
}

bool has_dynamic_flag(const struct link_map *object, unsigned flag)
{
	const ElfW(Dyn) *flags = entry(object, DT_FLAGS);
	return flags && flags->d_un.d_val & flag;
}

/* A file is read and not mapped, so one that is cut short or is no ELF does no harm. */
struct file {
	long fd;
	ElfW(Ehdr) header;
};

static bool read_at(const struct file *file, void *into, size_t size, ElfW(Off) offset)
{
	return kernel(SYS_pread64, file->fd, (long)into, (long)size, (long)offset, 0, 0) == (long)size;
}

static bool open_elf(struct file *file, const char *path)
{
	file->fd = open_to_read(path);
	if (file->fd < 0)
		return false;
	if (read_at(file, &file->header, sizeof file->header, 0) && after((const char *)file->header.e_ident, ELFMAG "\2"))
		return true;
	close_file(file->fd);
	return false;
}

/* An address of 0 asks for any segment of the type. */
static bool find_segment(const struct file *file, ElfW(Word) type, ElfW(Addr) address, ElfW(Phdr) *segment)
{
	for (size_t i = 0; i < file->header.e_phnum && read_at(file, segment, sizeof *segment, file->header.e_phoff + i * sizeof *segment); i++)
		if (segment->p_type == type && (!address || address - segment->p_vaddr < segment->p_filesz))
			return true;
	return false;
}

static bool find_soname(const struct file *file, char soname[NAME_MAX + 1])
{
	ElfW(Phdr) segment;
	ElfW(Dyn) d;
	ElfW(Addr) names = 0, name = 0;

	if (!find_segment(file, PT_DYNAMIC, 0, &segment))
		return false;
	for (ElfW(Off) at = segment.p_offset; read_at(file, &d, sizeof d, at) && d.d_tag != DT_NULL; at += sizeof d) {
		if (d.d_tag == DT_STRTAB)
			names = d.d_un.d_ptr;
		else if (d.d_tag == DT_SONAME)
			name = d.d_un.d_val;
	}
	if (!name || !find_segment(file, PT_LOAD, names + name, &segment))
		return false;
	long size = kernel(SYS_pread64, file->fd, (long)soname, NAME_MAX, (long)(names + name - segment.p_vaddr + segment.p_offset), 0, 0);
	soname[size > 0 ? size : 0] = '\0';
	return size > 0;
}

bool read_soname(const char *path, char soname[NAME_MAX + 1])
{
	struct file file;

	if (!open_elf(&file, path))
		return false;
	bool found = find_soname(&file, soname);
	close_file(file.fd);
	return found;
}

ElfW(Phdr) read_tls_segment(const char *path)
{
	struct file file;
	ElfW(Phdr) segment, none = {0};

	if (!open_elf(&file, path))
		return none;
	bool found = find_segment(&file, PT_TLS, 0, &segment);
	close_file(file.fd);
	return found ? segment : none;
}
