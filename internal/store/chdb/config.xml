<clickhouse>
    <users_config>users.xml</users_config>
    <logger>
        <console>1</console>
    </logger>
    <!-- Longer than the client keeps an idle connection, so that it never reuses a closed one. -->
    <keep_alive_timeout>120</keep_alive_timeout>
    <max_server_memory_usage_to_ram_ratio>0.5</max_server_memory_usage_to_ram_ratio>
    <mark_cache_size>134217728</mark_cache_size>
    <!-- Retention drops whole days, however large. -->
    <max_partition_size_to_drop>0</max_partition_size_to_drop>
    <merge_tree>
        <!-- Merges are synced, so their sources need only outlast the check in confirm.go. -->
        <old_parts_lifetime>45</old_parts_lifetime>
        <max_cleanup_delay_period>30</max_cleanup_delay_period>
        <!-- A full disk can leave any number of broken parts, which a start detaches. -->
        <max_suspicious_broken_parts>1000000</max_suspicious_broken_parts>
        <max_suspicious_broken_parts_bytes>1000000000000000</max_suspicious_broken_parts_bytes>
    </merge_tree>
</clickhouse>
