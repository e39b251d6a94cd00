root: true
extends: eslint:recommended
env: {browser: true, es6: true}
parserOptions: {ecmaVersion: 2018}
rules:
  eqeqeq: error
  no-eval: error
  no-shadow: error
  prefer-const: error
  # Text from a log must never be read as markup.
  no-restricted-properties:
    - error
    - property: innerHTML
    - property: outerHTML
    - property: insertAdjacentHTML
