#include "loader.h"

#include <fcntl.h>

long kernel(long number, long a, long b, long c, long d, long e, long f)
{
#if defined(__x86_64__)
	register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
	__asm__ volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9) : "rcx", "r11", "memory");
	return number;
#elif defined(__aarch64__)
	register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b, x2 __asm__("x2") = c;
	register long x3 __asm__("x3") = d, x4 __asm__("x4") = e, x5 __asm__("x5") = f;
	__asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5) : "memory");
	return x0;
#else
#error "the loader makes system calls on x86-64 and AArch64 only"
#endif
}

long open_to_read(const char *path)
{
	return kernel(SYS_openat, AT_FDCWD, (long)path, O_RDONLY | O_CLOEXEC, 0, 0, 0);
}

void close_file(long fd)
{
	kernel(SYS_close, fd, 0, 0, 0, 0, 0);
}

bool file_exists(const char *path)
{
	return kernel(SYS_faccessat, AT_FDCWD, (long)path, F_OK, 0, 0, 0) == 0;
}

void give_up(const char *message)
{
	kernel(SYS_write, 2, (long)message, (long)length(message), 0, 0, 0);
	kernel(SYS_exit_group, 127, 0, 0, 0, 0, 0);
}

size_t length(const char *text)
{
	size_t n = 0;
	while (text[n])
		n++;
	return n;
}

const char *after(const char *text, const char *prefix)
{
	while (*prefix)
		if (*text++ != *prefix++)
			return NULL;
	return text;
}

bool equal(const char *a, const char *b)
{
	const char *rest = after(a, b);
	return rest && !*rest;
}

const char *base_name(const char *path)
{
	const char *base = path;
	while (*path)
		if (*path++ == '/')
			base = path;
	return base;
}

/* Like the dynamic linker's, it takes hexadecimal too. */
size_t number(const char *text)
{
	const char *hex = after(text, "0x");
	size_t value = 0;

	for (text = hex ? hex : text;; text++) {
		char letter = *text | 0x20;
		if (*text >= '0' && *text <= '9')
			value = value * (hex ? 16 : 10) + (size_t)(*text - '0');
		else if (hex && letter >= 'a' && letter <= 'f')
			value = value * 16 + (size_t)(letter - 'a' + 10);
		else
			return value;
	}
}

const char *variable(char **environment, const char *name_and_sign)
{
	const char *value = NULL;
	while (*environment && !value)
		value = after(*environment++, name_and_sign);
	return value;
}

bool join(char *into, size_t size, const char *const *parts)
{
	size_t used = 0;
	bool fits = true;

	for (; *parts; parts++)
		for (const char *c = *parts; *c && (fits = used + 1 < size); c++)
			into[used++] = *c;
	into[used] = '\0';
	return fits;
}
