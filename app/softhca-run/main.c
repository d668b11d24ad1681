/* SPDX-License-Identifier: BSD-3-Clause */

/* softhca-run: runs a program that then finds softhca where it would find an mlx5 card. */

#include <dlfcn.h>
#include <err.h>
#include <errno.h>
#include <getopt.h>
#include <libgen.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "supervise.h"
#include "tree.h"
#include "util/ip.h"
#include "util/soft_args.h"
#include "uverbs/devargs.h"
#include "uverbs/identity.h"

struct options {
	const char *devargs;
	const char *deny;
	const char *address;
	const char *capture;
	const char *transport;
	const char *mpa_revision;
	const char *mpa_crc;
	bool has_address;
	bool counters;
};

/* clang-format off */
static const char usage[] =
	"Usage: softhca-run [OPTION]... PROGRAM [ARGUMENT]...\n"
	"Run PROGRAM with a software mlx5 adapter: the verbs device " SHUV_DEVICE ", at PCI\n"
	"address " SHUV_PCI_ADDRESS ". It needs no card, kernel module or root.\n"
	"\n"
	"  --transport T   roce (the default) or iwarp; neither has authentication\n"
	"  --addr IP       the adapter's address\n"
	"                  (a loopback address, which only this machine reaches)\n"
	"  --capture FILE  write the packets that it sends and receives to a pcap file\n"
	"  --counters      print its counts of packets and drops when it closes\n"
	"  --devargs LIST  the adapter's arguments, as key=value,key=value\n"
	"  --deny WHAT     refuse to open the device for lack of WHAT: permission or devx\n"
	"  --mpa-revision N\n"
	"                  with iwarp: the newest MPA revision that it speaks, 1 or 2 (2)\n"
	"  --mpa-crc on|off\n"
	"                  with iwarp: whether it asks for CRCs; the peer still can (on)\n"
	"  -h, --help      show this text\n"
	"\n"
	"The adapter's arguments (and their defaults):\n"
	"  model=" SOFTHCA_MODELS "  whose engines and quirks it has (soft)\n"
	"  addr=IP                   the same as --addr\n"
	"  keys=plain|wrapped        how it takes XTS keys (plain)\n"
	"  kek_file=FILE             the KEK for wrapped keys (all zeros)\n"
	"  credential_file=FILE      the credential for wrapped keys (all zeros)\n"
	"  cpu=PATH                  " SOFTHCA_CPU_PATHS " (the best)\n"
	"  trace=1                   decode commands, WQEs and CQEs onto standard error\n"
	"  memlock_kib=N             the most memory that may be registered (no limit)\n"
	"  strict=1                  demand what coming firmware will\n"
	"  quirk=NAME                have a trait of some cards, such as no_roce\n"
	"  flaw=NAME                 be wrong on purpose, such as crc_seed\n"
	"\n"
	"Faults are arguments too. Each process counts from its first open of the device.\n"
	"N+P in place of N strikes at the Nth and at every Pth after it.\n"
	"  fail_command=N            the Nth command fails\n"
	"  fail_allocation=N         the Nth object cannot be made\n"
	"  fail_wqe=N                the Nth send WQE fails, and its QP stops\n"
	"  corrupt_block=N           a bit flips in the Nth send or RDMA of 512 B or more\n"
	"  port_down=N|Tms           the port goes down at the Nth WQE, or after T ms\n"
	"  outage_ms=T               and comes up again T ms later (never)\n"
	"  remove_device=N|Tms       the device goes at the Nth WQE, or after T ms\n"
	"\n"
	"Signals and the exit status pass through. softhca-run itself exits with 2 for a\n"
	"bad option, 126 if PROGRAM cannot be run, and 127 if it is not found.\n"
	"\n"
	"Example: softhca-run --devargs model=bf2 ibv_devinfo -v\n";
/* clang-format on */

static _Noreturn void
point_to_help(void)
{
	fprintf(stderr, "Try 'softhca-run --help'.\n");
	exit(EXIT_TROUBLE);
}

static const char *
either(const char *option, const char *value, const char *first, const char *second)
{
	if (strcasecmp(value, first) == 0)
		return first;
	if (strcasecmp(value, second) != 0)
		errx(EXIT_TROUBLE, "--%s %s: give %s or %s", option, value, first, second);
	return second;
}

static bool
is_iwarp(const struct options *options)
{
	return strcmp(options->transport, SHUV_IWARP) == 0;
}

static struct options
parse_options(int argc, char *argv[])
{
	static const struct option known[] = {
		{ "devargs", required_argument, NULL, 'a' },
		{ "addr", required_argument, NULL, 'i' },
		{ "capture", required_argument, NULL, 'p' },
		{ "counters", no_argument, NULL, 'c' },
		{ "deny", required_argument, NULL, 'd' },
		{ "transport", required_argument, NULL, 't' },
		{ "mpa-revision", required_argument, NULL, 'r' },
		{ "mpa-crc", required_argument, NULL, 'C' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	struct options options = { .devargs = "",
				   .deny = "",
				   .address = "",
				   .transport = SHUV_ROCE,
				   .mpa_revision = "",
				   .mpa_crc = "" };

	for (int option; (option = getopt_long(argc, argv, "+h", known, NULL)) != -1;) {
		const char *value = optarg != NULL ? optarg : "";

		switch (option) {
		case 'a':
			if (options.devargs[0] != '\0')
				errx(EXIT_TROUBLE, "give --devargs once, with commas in its list");
			options.devargs = value;
			break;
		case 'd':
			options.deny = either("deny", value, SHUV_DENY_PERMISSION, SHUV_DENY_DEVX);
			break;
		case 't':
			options.transport = either("transport", value, SHUV_ROCE, SHUV_IWARP);
			break;
		case 'r':
			options.mpa_revision = either("mpa-revision", value, "1", "2");
			break;
		case 'C':
			options.mpa_crc = either("mpa-crc", value, "on", SHUV_MPA_CRC_OFF);
			break;
		case 'i':
			if (options.has_address)
				errx(EXIT_TROUBLE, "give --addr once: the adapter has one address");
			options.has_address = true;
			options.address = value;
			break;
		case 'p':
			options.capture = value;
			break;
		case 'c':
			options.counters = true;
			break;
		case 'h':
			if (fputs(usage, stdout) == EOF || fclose(stdout) != 0)
				err(EXIT_TROUBLE, "cannot write to standard output");
			exit(EXIT_SUCCESS);
		default:
			point_to_help();
		}
	}
	if (!is_iwarp(&options) && (options.mpa_revision[0] != '\0' || options.mpa_crc[0] != '\0'))
		errx(EXIT_TROUBLE,
		     "MPA is iWARP's: add --transport iwarp, or leave its options out");
	if (optind == argc) {
		warnx("name a program to run");
		point_to_help();
	}
	return options;
}

/* Returns the model, and gives the value of addr=. */
static uint32_t
check_devargs(const char *list, struct in6_addr *address)
{
	struct softhca_config config = { 0 };
	char problem[MLX5SIG_ARG_PROBLEM_SIZE];
	const bool good = shuv_parse_devargs(list, &config, problem);
	const uint32_t model = config.model;

	*address = config.address;
	explicit_bzero(&config, sizeof(config));
	if (!good)
		errx(EXIT_TROUBLE, "%s", problem);
	return model;
}

/* Tries the address here: the program could only say that it cannot open the device. */
static void
check_address(const struct options *options, const char *text)
{
	struct softhca_binding binding = { .transport = is_iwarp(options) ? SOFTHCA_IWARP :
									    SOFTHCA_ROCE };
	const char *problem = mlx5sig_ip_parse(text, &binding.address);
	struct softhca *hca;
	int error;

	if (problem != NULL)
		errx(EXIT_TROUBLE, "--addr %s: %s", text, problem);
	hca = softhca_open(&(struct softhca_config){ 0 });
	if (hca == NULL)
		err(EXIT_TROUBLE, "cannot start an adapter");
	error = softhca_bind(hca, &binding);
	softhca_close(hca);
	if (error != 0)
		errx(EXIT_TROUBLE, "--addr %s: %s", text, mlx5sig_ip_bind_problem(error));
}

static bool
is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* As a whole, or as the value in --option=FILE or in a list of device arguments. */
static bool
names_file(const char *word, const struct stat *file)
{
	char path[PATH_MAX];
	struct stat named;

	if (stat(word, &named) == 0 && is_same_file(&named, file))
		return true;
	while ((word = strchr(word, '=')) != NULL) {
		word++;
		snprintf(path, sizeof(path), "%.*s", (int)strcspn(word, ","), word);
		if ((stat(word, &named) == 0 && is_same_file(&named, file)) ||
		    (stat(path, &named) == 0 && is_same_file(&named, file)))
			return true;
	}
	return false;
}

/* The capture is emptied before the program can read it. */
static void
check_capture_is_no_input(const struct options *options, char *const arguments[])
{
	struct stat capture, input;
	const char *user = NULL;

	if (stat(options->capture, &capture) != 0 ||
	    !(S_ISBLK(capture.st_mode) || (S_ISREG(capture.st_mode) && capture.st_size > 0)))
		return;
	if (fstat(STDIN_FILENO, &input) == 0 && is_same_file(&input, &capture))
		user = "standard input";
	if (names_file(options->devargs, &capture))
		user = options->devargs;
	for (; *arguments != NULL; arguments++)
		if (names_file(*arguments, &capture))
			user = *arguments;
	if (user != NULL)
		errx(EXIT_TROUBLE, "--capture %s and %s are the same file; give each its own",
		     options->capture, user);
}

/* The path is absolute, since the program may change its folder. */
static void
start_capture(const char *name, char path[PATH_MAX])
{
	errno = softhca_capture_create(name);
	if (errno != 0 || realpath(name, path) == NULL)
		err(EXIT_TROUBLE, "--capture %s", name);
}

/* The preload library lies beside libsofthca, in the build folder and when installed. */
static void
find_library(char library[PATH_MAX])
{
	char path[PATH_MAX];
	Dl_info softhca;

	dladdr(softhca_open, &softhca);
	snprintf(library, PATH_MAX, "%s", softhca.dli_fname);
	snprintf(path, sizeof(path), "%s/" SHUV_LIBRARY, dirname(library));
	if (realpath(path, library) == NULL)
		err(EXIT_TROUBLE, "cannot find %s", path);
}

static __attribute__((format(printf, 2, 3))) void export(const char *name, const char *format, ...)
{
	va_list values;
	char *value;

	va_start(values, format);
	if (vasprintf(&value, format, values) < 0 || setenv(name, value, 1) != 0)
		err(EXIT_TROUBLE, "cannot set %s", name);
	va_end(values);
	free(value);
}

int
main(int argc, char *argv[])
{
	const struct options options = parse_options(argc, argv);
	const char *preloaded = getenv("LD_PRELOAD");
	char library[PATH_MAX], capture[PATH_MAX] = "";
	struct in6_addr address;
	const char *root;
	uint32_t model;

	/* Our core dump could hold the KEK, and would overwrite the program's. exec undoes this. */
	if (prctl(PR_SET_DUMPABLE, 0) != 0)
		err(EXIT_TROUBLE, "cannot turn core dumps off");
	model = check_devargs(options.devargs, &address);
	if (options.has_address && !IN6_IS_ADDR_UNSPECIFIED(&address))
		errx(EXIT_TROUBLE, "give --addr or addr=, not both: the adapter has one address");
	if (options.has_address)
		check_address(&options, options.address);
	else if (!IN6_IS_ADDR_UNSPECIFIED(&address))
		check_address(&options, mlx5sig_ip_format(&address, (char[INET6_ADDRSTRLEN]){ 0 }));
	if (options.capture != NULL) {
		check_capture_is_no_input(&options, argv + optind);
		start_capture(options.capture, capture);
	}
	find_library(library);
	hold_signals();
	root = tree_make();
	if (options.has_address)
		mlx5sig_ip_parse(options.address, &address);
	tree_fill(model, is_iwarp(&options), library, address);
	/* Last, since a sanitizer's runtime wants to be first. */
	export("LD_PRELOAD", "%s%s%s/" SHUV_LIBRARY, preloaded != NULL ? preloaded : "",
	       preloaded != NULL ? ":" : "", root);
	export(SHUV_SYSFS_VARIABLE, "%s", root);
	export("SYSFS_PCI_DEVICES", "%s/" TREE_PCI_DEVICES, root);
	export(SHUV_DEVARGS_VARIABLE, "%s", options.devargs);
	export(SHUV_DENY_VARIABLE, "%s", options.deny);
	export(SHUV_TRANSPORT_VARIABLE, "%s", options.transport);
	export(SHUV_MPA_REVISION_VARIABLE, "%s", options.mpa_revision);
	export(SHUV_MPA_CRC_VARIABLE, "%s", options.mpa_crc);
	export(SHUV_ADDRESS_VARIABLE, "%s", options.address);
	export(SHUV_CAPTURE_VARIABLE, "%s", capture);
	export(SHUV_COUNTERS_VARIABLE, "%s", options.counters ? "1" : "");
	supervise(argv + optind);
}
