// SPDX-License-Identifier: MIT
/* What the libraries' archives need for `make static`. No other build has this file. */
#include <search.h>
#include <stddef.h>

#define WEAK __attribute__((weak))

/* libtraceevent and libdw can load plugins, which would bring in a second C library. */
void *__wrap_dlopen(const char *path, int flags)
{
	(void)path;
	(void)flags;
	return NULL;
}

/*
 * The archives of elfutils 0.192, which Debian 13 has, call these but do not hold them. Ours are
 * weak and come last in the link, so an archive that has its own keeps them.
 */
WEAK void *eu_tsearch(const void *key, void **root, int (*compare)(const void *, const void *))
{
	return tsearch(key, root, compare);
}

WEAK void *eu_tfind(const void *key, void **root, int (*compare)(const void *, const void *))
{
	return tfind(key, root, compare);
}

WEAK void *eu_tdelete(const void *key, void **root, int (*compare)(const void *, const void *))
{
	return tdelete(key, root, compare);
}

WEAK void eu_tdestroy(void **root, void (*free_key)(void *))
{
	tdestroy(*root, free_key);
	*root = NULL;
}

WEAK void eu_search_tree_init(void **root)
{
	*root = NULL;
}

WEAK void eu_search_tree_fini(void **root, void (*free_key)(void *))
{
	eu_tdestroy(root, free_key);
}
