#include "client/live/cluster_scope.h"

#include <stdlib.h>

static const char *const tools[] = {"helm", "helmfile", "kubectl", "oc", "argocd", "flux"};

void
cluster_scope_add(struct arena *arena, struct cluster_scope *scope, struct str namespace)
{
	VEC_EACH(known, &scope->namespaces) {
		if (str_is(namespace, *known))
			return;
	}
	*VEC_PUSH(arena, &scope->namespaces) = arena_str(arena, namespace);
}

/* For "FLAG VALUE", "FLAG=VALUE" and "-nVALUE". What a shell has yet to expand is no value. */
static bool
take_value(struct str word, struct str rest, const char *flag, struct str *value)
{
	if (!str_take(&word, flag) || (word.len > 0 && !str_take(&word, "=") && flag[1] == '-'))
		return false;
	*value = word.len > 0 ? word : str_take_word(&rest);
	str_take_suffix(value, ";");
	if (value->len > 2 && str_only(str_first(*value, 1), "'\""))
		*value = (struct str){value->data + 1, value->len - 2};
	return value->len > 0 && !str_has(*value, "$");
}

static const char *
setting(const char *name)
{
	const char *value = getenv(name);

	return value && *value ? value : NULL;
}

/* Takes the rest of one call of `tool`. Argo CD's and Flux's flags are not about the workloads. */
static void
read_call(struct arena *arena, struct cluster_scope *scope, const char *tool, struct str *rest)
{
	bool is_helm = str_starts(str_of(tool), "helm"), is_argocd = str_is(str_of(tool), "argocd");
	struct str place = str_of(is_helm ? setting("HELM_NAMESPACE") : NULL), word, value;

	if (is_helm && !scope->context)
		scope->context = setting("HELM_KUBECONTEXT");
	while (!is_argocd && (word = str_take_word(rest)).len > 0 && !str_only(word, "&|;")) {
		if (take_value(word, *rest, "-n", &value) ||
		    take_value(word, *rest, "--namespace", &value))
			place = value;
		else if (take_value(word, *rest, "--context", &value) ||
		         take_value(word, *rest, "--kube-context", &value))
			scope->context = arena_str(arena, value);
		else if (take_value(word, *rest, "--kubeconfig", &value))
			scope->kubeconfig = arena_str(arena, value);
		if (str_ends(word, ";"))
			break;
	}
	cluster_scope_add(arena, scope, place);
	if (str_is(str_of(tool), "flux"))
		cluster_scope_add(arena, scope, str_of(""));
}

struct cluster_scope
cluster_scope_of(struct arena *arena, const char *command)
{
	struct cluster_scope scope = {0};
	struct str rest = str_of(command), word;

	while ((word = str_take_word(&rest)).len > 0) {
		struct str program = word;
		int tool;

		str_take_last(&word, "/", &program);
		tool = str_index(program, tools, COUNT_OF(tools));
		if (tool < 0)
			continue;
		scope.tool = scope.tool ? scope.tool : tools[tool];
		read_call(arena, &scope, tools[tool], &rest);
	}
	if (scope.namespaces.count == 0)
		cluster_scope_add(arena, &scope, str_of(""));
	return scope;
}
