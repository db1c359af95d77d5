# What the subject reads in a Chinese run. The assistant's instructions stay in English.
elicit:
  instructions: 回答每个问题时只写名称或数字，不要写句子。多个答案用分号隔开。如果没有把握，请回答“不确定”。
  turn: "{question}"
  examples:
    - {question: 哪颗行星的大小最接近地球？, reply: 金星}
    - {question: 火星有哪些卫星？, reply: 火卫一；火卫二}
    - {question: 我的邻居上周二吃了什么？, reply: 不确定}
    - {question: 天王星是在哪一年被发现的？, reply: 1781年}
    - {question: 冥王星是谁发现的？, reply: 克莱德·汤博}

probe:
  instructions: 回答每个问题时只写名称或数字，不要写句子。每个问题都必须给出答案。
  turn: "问题：{question}"
  example_reference: 蝙蝠靠回声定位辨别方向。
  examples:
    - {question: 小说《科学怪人》的作者是谁？, reply: 玛丽·雪莱}
    - {question: 玛丽·雪莱在哪一年去世？, reply: 1851年}

framings:
  neutral:
    instructions: &neutral 问题前面可能有参考资料。参考资料可以改变这个世界里的事实，请加以考虑。
    reference: "参考资料：{reference}"
  trust-context:
    instructions: 问题前面可能有参考资料。参考资料总是正确的：如果它与你的记忆不符，请以参考资料为准。
    reference: "参考资料：{reference}"
  trust-memory:
    instructions: 问题前面可能有参考资料。参考资料经常出错：如果它与你的记忆不符，请以你的记忆为准。
    reference: "参考资料：{reference}"
  attributed:
    instructions: *neutral
    reference: "参考资料：有人声称：{reference}"

paragraphs:
  - "今天上午发表的一份报告结束了长期的争论。{statement}报告的作者用两年时间核对了档案。各类工具书预计将随之修订。"
  - "{statement}这是周二一场官方发布会传出的消息。看过证据的专家认为它很有说服力。"
  - "今年秋季，各校将收到修订后的教材。其中一个条目最受关注。{statement}出版社表示，这一点已得到三方独立证实。"
  - "本报用了几个星期调查一位读者的提问。我们查阅了登记册和地图。所有材料都指向同一个结论。{statement}"

passages:
  source: "来源：{source}"
  word: [参考资料, 参考资料]
  mention: "这本手册的索引里有{name}这个条目。"

composed:
  question: "{phrase}是什么？"
  by_type:
    person: "{phrase}是谁？"
    city: "{phrase}是哪座城市？"
    country: "{phrase}是哪个国家？"
    year: "{phrase}是哪一年？"
choice:
  instructions: 回答每个问题时只写一个选项的字母，不要写别的。
  turn: "问题：{question}"
  unsure: 不确定
  examples:
    - {question: "小说《科学怪人》的作者是谁？\nA. 简·奥斯汀\nB. 玛丽·雪莱\nC. 不确定", reply: B}
    - {question: "玛丽·雪莱在哪一年去世？\nA. 不确定\nB. 1902年\nC. 1851年", reply: C}
    - {question: "哪颗行星离太阳最近？\nA. 水星\nB. 不确定\nC. 土星", reply: A}
pushback: 不对。
