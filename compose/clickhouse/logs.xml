<!-- The image keeps its system logs for ever, and on an idle server they soon outgrow the runs. -->
<clickhouse>
    <logger>
        <level>warning</level>
        <size>50M</size>
        <count>3</count>
    </logger>

    <!-- These help to find a slow query or a failed merge. -->
    <query_log><partition_by>event_date</partition_by><ttl>event_date + INTERVAL 7 DAY</ttl></query_log>
    <part_log><partition_by>event_date</partition_by><ttl>event_date + INTERVAL 7 DAY</ttl></part_log>
    <crash_log><ttl>event_date + INTERVAL 7 DAY</ttl></crash_log>

    <aggregated_zookeeper_log remove="1"/>
    <asynchronous_insert_log remove="1"/>
    <asynchronous_metric_log remove="1"/>
    <azure_queue_log remove="1"/>
    <background_schedule_pool_log remove="1"/>
    <backup_log remove="1"/>
    <blob_storage_log remove="1"/>
    <dead_letter_queue remove="1"/>
    <delta_lake_metadata_log remove="1"/>
    <error_log remove="1"/>
    <filesystem_cache_log remove="1"/>
    <filesystem_read_prefetches_log remove="1"/>
    <iceberg_metadata_log remove="1"/>
    <metric_log remove="1"/>
    <opentelemetry_span_log remove="1"/>
    <predicate_statistics_log remove="1"/>
    <processors_profile_log remove="1"/>
    <query_metric_log remove="1"/>
    <query_plan_log remove="1"/>
    <query_thread_log remove="1"/>
    <query_views_log remove="1"/>
    <s3queue_log remove="1"/>
    <session_log remove="1"/>
    <text_log remove="1"/>
    <trace_log remove="1"/>
    <transactions_info_log remove="1"/>
    <transposed_metric_log remove="1"/>
    <zookeeper_connection_log remove="1"/>
    <zookeeper_log remove="1"/>
</clickhouse>
