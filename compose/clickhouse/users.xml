<clickhouse>
    <profiles>
        <!-- Its grants make it read-only. Grafana and Runtrail set limits of their own, within these. -->
        <limited>
            <max_execution_time>60</max_execution_time>
            <max_memory_usage>1073741824</max_memory_usage>
            <constraints>
                <max_execution_time><min>1</min><max>300</max></max_execution_time>
                <max_memory_usage><min>1</min><max>2147483648</max></max_memory_usage>
            </constraints>
        </limited>
    </profiles>
    <users>
        <runtrail>
            <password from_env="WRITER_PASSWORD"/>
            <networks><ip>::/0</ip></networks>
            <profile>default</profile>
            <grants>
                <query>GRANT ALL ON runtrail.*</query>
                <query>GRANT TABLE ENGINE ON MergeTree, TABLE ENGINE ON ReplacingMergeTree</query>
                <query>GRANT SELECT ON system.disks</query>
                <query>GRANT SELECT ON system.parts</query>
            </grants>
        </runtrail>
        <reader replace="replace">
            <password from_env="READER_PASSWORD"/>
            <networks><ip>::/0</ip></networks>
            <profile>limited</profile>
            <default_database>runtrail</default_database>
            <grants>
                <query>GRANT SELECT ON runtrail.*</query>
            </grants>
        </reader>
    </users>
</clickhouse>
