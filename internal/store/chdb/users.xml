<clickhouse>
    <profiles>
        <default/>
        <!-- The engine's own session logs in as "default" with no password, and so
             could any local user, were the only place not taken. -->
        <boot>
            <max_sessions_for_user>1</max_sessions_for_user>
        </boot>
    </profiles>
    <users>
        <default>
            <no_password/>
            <profile>boot</profile>
            <networks><ip>127.0.0.1</ip><ip>::1</ip></networks>
        </default>
        <writer>
            <password_sha256_hex>WRITER_HASH</password_sha256_hex>
            <profile>default</profile>
            <networks><ip>127.0.0.1</ip></networks>
        </writer>
        <!-- Its limits go with each query, as on an external server. -->
        <reader>
            <password_sha256_hex>READER_HASH</password_sha256_hex>
            <profile>default</profile>
            <networks><ip>127.0.0.1</ip></networks>
            <grants>
                <query>GRANT SELECT ON runtrail*.*</query>
            </grants>
        </reader>
    </users>
</clickhouse>
