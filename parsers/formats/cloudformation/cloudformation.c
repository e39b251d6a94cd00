/* AWS CloudFormation: a stack's events, as the AWS CLI lists them or as cdk prints them. */
#include "parsers/formats/cloudformation/stack.h"

static const struct form *const forms[] = {&cloudformation_json_form, &cloudformation_yaml_form,
                                           &cloudformation_table_form, &cloudformation_cdk_form,
                                           NULL};

const struct format cloudformation_format = {
	.name = "cloudformation",
	.key_version = 1,
	.forms = forms,
};
