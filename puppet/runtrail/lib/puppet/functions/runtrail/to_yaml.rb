# frozen_string_literal: true

require 'yaml'

# @summary Words the shipper's settings. Its own, because stdlib's name differs between versions.
# @api private
Puppet::Functions.create_function(:'runtrail::to_yaml') do
  dispatch :convert do
    param 'Hash[String, Data]', :settings
    return_type 'String'
  end

  def convert(settings)
    settings.to_yaml(line_width: -1)
  end
end
