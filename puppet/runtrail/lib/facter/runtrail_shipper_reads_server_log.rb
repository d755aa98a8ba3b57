# An older shipper does not start with a key in its configuration that it does not know. The fact is missing where none is installed.
Facter.add(:runtrail_shipper_reads_server_log) do
  confine kernel: 'Linux'
  setcode do
    shipper = Facter::Core::Execution.which('runtrail-shipper')
    Facter::Core::Execution.execute("#{shipper} --help", on_fail: '').include?('--server-log') if shipper
  end
end
