# @summary Installs the shipper's package, whose scripts restart it after an upgrade.
# @api private
class runtrail::shipper::package {
  if $runtrail::shipper::package_source {
    [$provider, $extension] = $facts['os']['family'] ? {
      'Debian' => ['dpkg', 'deb'],
      default  => ['rpm', 'rpm'],
    }
    $copy = "/var/cache/runtrail-shipper.${extension}"

    file { $copy:
      ensure => file,
      source => $runtrail::shipper::package_source,
    }

    package { 'runtrail-shipper':
      ensure   => latest,
      provider => $provider,
      source   => $copy,
      require  => File[$copy],
    }
  } else {
    package { 'runtrail-shipper':
      ensure => $runtrail::shipper::package_ensure,
    }
  }
}
