# Lapwing's `packer` format: packer build, plain, with -timestamp-ui or with -machine-readable.
# An example of lanes: builds interleave, and each does one thing after another.
# To change it, copy it, add `format: NAME`, and pass the copy with --rules.

summary: packer build, with -timestamp-ui or -machine-readable
detect: '^(?:\d{10},,ui,say,|Build ''\S+'' (?:finished|errored)|==> \S+: (?:Provisioning with |Running local shell script: |Prevalidating |Waiting for (?:SSH|WinRM) to become))'
hint: '^==> (?:\S+: |Wait completed after |Builds finished|Some builds didn)'
yields: true

timestamp: '^(?<time>\d{10}),[^,]*,ui,\w+,(?:\\n)?'
usual_clock: true

new_run: '^\S+ output will be in this color\.|^Debug mode enabled\. Builds '
run_ok: '^==> (?:Builds finished|Wait completed after (?<seconds>\d+ (?!micro)\w+(?: \d+ (?!micro)\w+)?))'
run_failed: '^(?<message>Cleanly cancelled builds.*)'
end_run: '^==> Builds finished|^Cleanly cancelled builds'

end: '^Build ''(?<step>\S+)'' finished(?:\.| after (?<seconds>\d+ (?!micro)\w+(?: \d+ (?!micro)\w+)?)?.*\.)$'
retry:
  match: '^==> (?<build>\S+): (?<message>Provisioner failed with .*retrying with .*)'
  id: 'in $build'
failure:
  - '^Build ''(?<step>\S+)'' errored(?: after (?<seconds>\d+ (?!micro)\w+(?: \d+ (?!micro)\w+)?)?[^:]*)?: (?<message>.*)'
  - {match: '^==> (?<build>\S+): Provisioning step had errors', id: 'in $build'}
  - match: '^==> (?<build>\S+): (?<message>Timeout waiting for (?:SSH|WinRM).*|Error (?:launching source instance|waiting for (?:SSH|WinRM|AMI|instance)).*)'
    id: 'in $build'
    except_in: '/(?:Provisioning with|Running local shell script)'
start:
  # A script's output has the same prefix, so only these are known to end a provisioner.
  - match: '(?x) ^==>\ (?<build>\S+?)(?:\ \([\w-]+\))?:\ (?<action>
        (?: Provisioning\ with\  | Running\ (?:local\ shell\ script|post-processor):
          | Pausing\ \S+\ (?:before|after)\  | (?:Up|Down)loading\ \S+\ =>\  | Restarting\ Machine
          | (?:Stopping|Terminating)\ (?:the\ source|instance\b|(?:the\ )?(?:virtual\ machine|VM)\b)
          | Waiting\ for\ the\ instance\ to\ stop | Gracefully\ (?:halting|shutting\ down)
          | (?:Halting|Shutting\ down)\ (?:the\ )?(?:virtual\ machine|VM|server|droplet)\b
          | Creating\ (?:the\ )?(?:AMI|snapshot|image)\b | Deleting\ (?:instance|temporary)\b
          | (?:Committing|Exporting|Killing)\ the\ container | Querying\ the\ machine
          | Unmounting\ the\ root\ device | Executing\ shutdown\ command ) .* )'
    step: '$build/$action'
    id: 'in $build'
    parent: '$build'
    repeats: next
  - match: '^==> (?<build>\S+): (?<action>(?!Warning|Using |Nothing )(?:[A-Z][a-z]+ing|Force) .+)'
    step: '$build/$action'
    id: 'in $build'
    parent: '$build'
    repeats: next
    except_in: '/(?:Provisioning with|Running local shell script|Running post-processor)'

rewrite:
  - {from: '%!\(PACKER_COMMA\)', to: ','}
  # What follows these is a name that was made for this build.
  - {from: '(/(?:Prevalidating AMI Name|Creating (?:the )?(?:AMI|snapshot|image)(?=:| \S+ from )|(?:Creating|Deleting) temporary [^:]+(?=:)|Killing the container|Copying AMI|Cloning VM|Creating VM)).*', to: '$1'}
  - {from: '(?<=: )\S*[/\\](?:packer-|(?:power|windows-)shell-provisioner)\S*\d\S*$', to: inline}
  - {from: '\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|(?<=[-_:/( ])(?=[a-f]*\d)[0-9a-f]{8,}\b|\b\d{1,3}(?:\.\d{1,3}){3}\b', to: '*'}
  - {from: '\bpkr[a-z]{2}\K[a-z0-9]{10}\b|\bpkr-Resource-Group-\K\w+|\bport \K\d{4,5}\b', to: '*'}
  - {from: '\s{2,}', to: ' '}
  - {from: ' ?\.{3,}$', to: ''}

sample: |
  1743501600,,ui,say,==> web: Waiting for instance (i-0123456789abcdef0) to become ready...
  1743501640,,ui,say,==> web: Provisioning with shell script: /tmp/packer-shell123456
  1743501641,,ui,say,==> web: Reading package lists...
  1743501700,,ui,say,Build 'web' finished after 1 minute 40 seconds.
expect:
  web: 100s
  web/Waiting for instance (i-*) to become ready: 40s
  'web/Provisioning with shell script: inline': 60s
