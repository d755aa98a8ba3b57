-- A row for each node that has labels, with or without runs.
--
-- Group: nodes
-- | certname | String | The node
-- | labels | Map(String, String) | The node's [labels](sending.md#labels), as they are now
-- | facts_collected_at | DateTime64(3) | When the newest of them was collected

SELECT certname, mapSort(mapFromArrays(groupArray(toString(name)), groupArray(value))) AS labels, max(collected_at) AS facts_collected_at
FROM stored_labels FINAL
WHERE value != ''
GROUP BY certname
