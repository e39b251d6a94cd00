/* What is masked and what must survive. Token-shaped strings are made here, never committed. */
#include "parsers/secrets/redact.h"
#include "tests/support/testing.h"

#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define BASE62 UPPER "abcdefghijklmnopqrstuvwxyz0123456789"

static const char *
random_text(struct arena *arena, uint64_t *seed, const char *alphabet, size_t len)
{
	char *text = arena_alloc(arena, len + 1, 1);

	for (size_t i = 0; i < len; i++)
		text[i] = alphabet[random_below(seed, strlen(alphabet))];
	return text;
}

static const char *
redact(struct arena *arena, const char *text)
{
	return redact_text(arena, str_of(text), EXCERPT_MAX_BYTES);
}

static void
assert_masked(struct arena *arena, const char *before, const char *secret, const char *after)
{
	const char *masked = arena_printf(arena, "%s[redacted]%s", before, after);

	assert_string_equal(redact(arena, arena_printf(arena, "%s%s%s", before, secret, after)),
	                    masked);
	assert_string_equal(redact(arena, masked), masked);
}

static void
a_command_line_in_a_key_loses_its_passwords_and_nothing_else(void **state)
{
	static const char *const masked[][3] = {
		{"RUN DB_PASSWORD=", "otter", " make migrate"},
		{"Run deploy --token ", "otter", ""},
		{"RUN redis-cli -a ", "otter", " ping"},
		{"$ curl -H 'Authorization: Bearer ", "otter", "' shop.example"},
		{"RUN git clone https://", "otter", "@git.example/shop"},
		{"RUN ./activate ", "q7ZkR2mXv9LpT4bNw8YcH3", ""},
	};
	static const char *const kept[] = {
		"Run deploy --token $TOKEN",
		"RUN DB_PASSWORD=${DB_PASSWORD} make",
		"RUN --mount=type=secret,id=npm npm ci",
		"Run docker build --secret id=npm,src=.npmrc .",
		"RUN PASSWORD_FILE=/run/db make",
		"Run mkdir -p out && docker login",
		"Users / Set password for admin",
		"Vault / Create token: deployer",
		"aws_ssm_parameter.key[\"q7ZkR2mXv9LpT4bNw8YcH3\"] (destroy)",
		"RUN git clone ssh://git@git.example/shop",
	};

	for (size_t i = 0; i < COUNT_OF(masked); i++)
		assert_string_equal(
			redact_key(*state, arena_printf(*state, "%s%s%s", masked[i][0],
		                                        masked[i][1], masked[i][2])),
			arena_printf(*state, "%s[redacted]%s", masked[i][0], masked[i][2]));
	for (size_t i = 0; i < COUNT_OF(kept); i++)
		assert_string_equal(redact_key(*state, kept[i]), kept[i]);
}

static void
values_of_telling_names_are_masked(void **state)
{
	static const char *const cases[][3] = {
		{"login with password=", "otter", " failed"},
		{"PGPASSWORD=", "o;t&t,er", " psql"},
		{"Password: ", "otter", " was refused"},
		{"db_pass = \"", "two otters", "\" here"},
		{"{\"secret\": \"", "ot\\\"ter", "\", \"user\": \"ann\"}"},
		{"{\\\"clientSecret\\\":\\\"", "otter", "\\\"}"},
		{"{u'admin_password': u'", "otter", "'}"},
		{"{\"name\": \"DB_PASSWORD\", \"value\": \"", "otter", "\"}"},
		{":api_key => '", "otter", "'"},
		{"passwords = ", "[\"otter\", \"vole\"]", " is bad"},
		{"ADMIN_PW=", "otter", ""},
		{"<password>", "otter", "</password>"},
		{"join --token ", "otter", " --verbose"},
		{"openstack --os-password ", "otter", " stack list"},
		{"Authorization: Bearer ", "otter", ""},
		{"-H 'Authorization: Basic ", "b3R0ZXI=", "' failed"},
		{"X-Auth-Token: ", "otter", ""},
		{"client secret: ", "0tter", " is wrong"},
		{"the password is ", "otter77", "."},
		{"bad token \"", "otter", "\""},
		{"CREATE USER ann IDENTIFIED BY '", "otter", "'"},
		{"mysql -uroot -p", "otter", " shop"},
		{"docker login -u ann -p ", "otter", " registry.example"},
		{"curl -s -u ann:", "otter", " https://shop.example"},
		{"line one\\npassword=", "otter", ""},
		{"postgres://ann:", "ot@ter", "@db.example:5432/shop"},
		{"amqp://ann:", "ot/ter", "@mq.example/"},
		{"redis://:", "otter", "@cache.example"},
		{"Command '['mysql', '--password', '", "otter", "']' returned 1"},
		{"['redis-cli', '-a', '", "otter", "', 'ping']"},
		{"ParameterKey=DBPassword,ParameterValue=", "otter", ""},
		{"name: DB_PASSWORD value: ", "otter", ""},
		{"name: DB_PASSWORD\\n  value: ", "otter", ""},
		{"<add key=\"DbPassword\" value=\"", "otter", "\"/>"},
		{"PASSWORD_PROD=", "otter", " STRIPE=1"},
		{"STRIPE_KEY=", "otter", " make"},
		{"jdbc:oracle:thin:ann/", "otter", "@db:1521/shop"},
		{"sqlplus -s ann/", "otter", "@shop"},
		{"dial postgres:\\/\\/ann:", "otter", "@db"},
		{"url=postgres%3A%2F%2Fann%3A", "otter", "%40db"},
		{"clone https://", "otter", "@git.example/shop.git"},
		{"redis-cli -h cache -a ", "otter", " ping"},
		{"sqlcmd -U sa -P ", "otter", " -i schema.sql"},
		{"ldapsearch -x -w ", "otter", ""},
		{"keytool -storepass ", "otter", " -list"},
		{"curl -uann:", "otter", " shop.example"},
		{"echo ", "otter", " | docker login --password-stdin"},
		{"echo 'root:", "otter", "' | chpasswd"},
		{"dial ann:", "otter", "@tcp(db:3306)/shop"},
		{"GET https://blob.example/a?sv=2&sig=", "ot%2Bter", "&se=3: 403"},
		{"https://s3.example/a?X-Amz-Signature=", "0123", "&X-Amz-Expires=60"},
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_masked(*state, cases[i][0], cases[i][1], cases[i][2]);
}

static void
tokens_are_masked_in_text_and_in_keys(void **state)
{
	static const char *const prefixes[] = {"AKIA",  "ghp_",    "github_pat_", "glpat-",
	                                       "xoxb-", "sha256~", "eyJ",         "hvs."};
	uint64_t seed = 1;

	for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
		const char *keys[2];

		for (size_t k = 0; k < COUNT_OF(keys); k++) {
			const char *body = random_text(*state, &seed, UPPER, 43);
			const char *token = arena_printf(*state, "%s%s", prefixes[i], body);
			const char *key = arena_printf(*state, "hook.a[\"%s\"]", token);

			assert_masked(*state, "refused (", token, "), giving up");
			keys[k] = redact_key(*state, key);
			assert_contains(keys[k], "hook.a[\"[redacted-");
			assert_null(strstr(keys[k], body));
			assert_string_equal(keys[k], redact_key(*state, key));
		}
		assert_string_not_equal(keys[0], keys[1]);
	}
	assert_string_equal(redact_key(*state, "a.b[\"ftp://ann:otter@one\"]"),
	                    "a.b[\"ftp://ann:[redacted]@one\"]");
	assert_string_equal(redact_key(*state, "a.b[\"password=main\"]"), "a.b[\"password=main\"]");
}

static void
key_blocks_and_installer_passwords_are_masked(void **state)
{
	const char *group = "aB3xZ",
		   *begin = arena_printf(*state, "-----BEGIN %s KEY-----", "PRIVATE");

	assert_masked(*state, begin, "\nshort\nlines\n", "-----END KEY----- is bad");
	assert_masked(*state, begin, "\nshort\nand cut o", "");
	assert_masked(*state, "kubeadmin / ",
	              arena_printf(*state, "%s-%s-%s-%s", group, group, group, group), " refused");
}

static void
nearly_all_random_strings_are_masked(void **state)
{
	static const struct {
		const char *alphabet;
		size_t len;
	} kinds[] = {{BASE62, 24}, {BASE62 "+/", 40}, {BASE62 "-_", 64}, {"0123456789abcdef", 32}};
	uint64_t seed = 2;

	for (size_t i = 0; i < COUNT_OF(kinds); i++) {
		int masked = 0;

		for (int n = 0; n < 1000; n++) {
			const char *text =
				random_text(*state, &seed, kinds[i].alphabet, kinds[i].len);

			masked += strstr(redact(*state, text), "[redacted]") != NULL;
		}
		assert_in_range(masked, 960, 1000);
	}
}

static void
useful_text_survives(void **state)
{
	static const char *const texts[] = {
		"module.db.aws_secretsmanager_secret_version.admin[\"eu-west-1\"]: timeout",
		"InvalidParameterCombinationException: Client.VcpuLimitExceeded (HTTP 400)",
		"AWSServiceRoleForAmazonEKSNodegroup in us-east-1a/subnet-0a1b2c3d4e5f60718",
		"secret \"shop-db\" not found; cannot get token: connection refused",
		"reading secret: AccessDeniedException: arn:aws:secretsmanager:eu:1:secret:shop/db",
		"password: must have 8 characters; token expired; password authentication failed",
		"docker://registry.example:5000/web@sha256:0f1e2d3c4b5a69780f1e2d3c4b5a6978",
		"no server 738d243a-6e58-45ca-89c7-b59b995253fd",
		"RequestID: 0f1e2d3c4b5a69780f1e2d3c4b5a6978",
		"shop-ControllerDeployment_Step1-k3vq7zmd2xwa-0-mw6d3rkp5yfa CREATE_FAILED",
		"git::ssh://git@code.example/shop.git; mkdir -p /srv; taint key=gpu; bypass=on",
		"ShopVpcFlowLogIAMRoleB4DCB624 exists (RequestToken: 738d243a-6e58)",
		"automountServiceAccountToken: false, exit code=3",
	};

	for (size_t i = 0; i < COUNT_OF(texts); i++)
		assert_string_equal(redact(*state, texts[i]), texts[i]);
}

/* Neither the excerpt's own end, nor a parser's earlier cut that masking pulls into view. */
static void
no_cut_leaves_half_a_secret(void **state)
{
	for (int len = 1; len < TEXT_MAX_BYTES + 10; len++) {
		const char *in_view = arena_printf(*state, "x%*s ftp://ann:QQQQQQQQ@host", len, "");
		const char *pulled_in =
			arena_printf(*state, "token='%*s' ftp://ann:QQQQQQQQ@host", len, "x");

		assert_null(strchr(redact(*state, in_view), 'Q'));
		assert_null(strchr(redact_text(*state, str_first(str_of(pulled_in), TEXT_MAX_BYTES),
		                               EXCERPT_MAX_BYTES),
		                   'Q'));
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		ARENA_TEST(values_of_telling_names_are_masked),
		ARENA_TEST(a_command_line_in_a_key_loses_its_passwords_and_nothing_else),
		ARENA_TEST(tokens_are_masked_in_text_and_in_keys),
		ARENA_TEST(key_blocks_and_installer_passwords_are_masked),
		ARENA_TEST(nearly_all_random_strings_are_masked),
		ARENA_TEST(useful_text_survives),
		ARENA_TEST(no_cut_leaves_half_a_secret),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
